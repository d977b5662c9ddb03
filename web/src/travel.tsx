import { ChevronLeft, ChevronRight, GitFork } from 'lucide'
import { fork } from './actions'
import { onPhone } from './api'
import { FloorChip } from './composer'
import { agentName } from './format'
import { travel } from './live'
import { useStore, type Moment } from './store'
import { Icon, IconButton } from './widgets'

export function TravelBar({ moment }: { moment: Moment }) {
  const { live, past } = useStore('live', 'past'), head = live.board?.head ?? 1, board = (past ?? live).board
  const go = (until: number) => travel({ ...moment, until: Math.min(Math.max(until, 1), head) })
  return <div class="composer travel" role="group" aria-label="Time travel">
    <div class="row">
      <b>Event {moment.until} of {head}</b>
      <span class="muted grow">{board && new Date(board.time).toLocaleTimeString()}</span>
      <FloorChip name={board?.floor ?? 'commander'} />
    </div>
    <div class="controls">
      <IconButton icon={ChevronLeft} label="Previous event" onClick={() => go(moment.until - 1)} />
      <input type="range" class="grow" aria-label="Event" min={1} max={head} value={moment.until} onInput={event => go(event.currentTarget.valueAsNumber)} />
      <IconButton icon={ChevronRight} label="Next event" onClick={() => go(moment.until + 1)} />
    </div>
    <div class="row">
      <label class="inline grow">See as
        <select value={moment.as} onChange={event => travel({ ...moment, as: event.currentTarget.value })}>
          <option value="">everyone</option>
          {live.board?.agents.map(name => <option value={name}>{agentName(name)}</option>)}
        </select>
      </label>
      {!onPhone && <button onClick={() => fork(moment.until)}><Icon of={GitFork} />Fork from here</button>}
      <button class="primary" onClick={() => travel()}>Back to now</button>
    </div>
  </div>
}
