import { History, Pause, Play, Plus, Trash2, Zap } from 'lucide'
import { useState } from 'preact/hooks'
import { get, send } from '../api'
import { baseName, clock } from '../format'
import { FolderInput } from '../setup'
import type { Settings } from '../types'
import { closeOverlay, Icon, IconButton, Problem, useWork } from '../widgets'
import { usePolled } from './polled'

interface Run { conversation: string; started: string; status: string; text?: string }
interface Schedule { name: string; cron: string; time_zone: string; prompt: string; workspace: string; paused: boolean; next?: string; last_run?: Run; problem?: string }

const outcomes: Record<string, string> = { in_progress: 'Running', blocked: 'Needs you', done: 'Done', failed: 'Failed', stopped: 'Stopped', parked: 'Paused' }
const path = (name: string, rest = '') => `schedules/${encodeURIComponent(name)}${rest}`
const Outcome = ({ of }: { of: Run }) => <span class={'badge ' + (of.status === 'failed' ? 'denied' : of.status)}>{outcomes[of.status]}</span>

export function Schedules({ settings }: { settings: Settings }) {
  const [adding, setAdding] = useState(false), [opened, setOpened] = useState(''), work = useWork()
  const { value: schedules, problem, refresh } = usePolled(() => get<Schedule[]>('schedules'))
  const act = (method: 'POST' | 'DELETE', to: string) => work.run(() => send(method, to).then(refresh))
  if (adding) return <NewSchedule settings={settings} done={() => { setAdding(false); refresh() }} />
  return <>
    <p class="muted">Each run is a conversation of its own. To have them go on after the machine restarts, run <code>orkas service install</code>.</p>
    <Problem text={work.problem || problem} />
    {schedules?.map(({ name, ...each }) => <div class="card" key={name}>
      <div class="row">
        <b class="grow clip">{name}</b>{each.last_run && <Outcome of={each.last_run} />}
        <IconButton icon={Zap} label={`Run ${name} now`} onClick={() => act('POST', path(name, '/run'))} />
        <IconButton icon={each.paused ? Play : Pause} label={`${each.paused ? 'Resume' : 'Pause'} ${name}`} onClick={() => act('POST', path(name, each.paused ? '/resume' : '/pause'))} />
        <IconButton icon={History} label={`Past runs of ${name}`} pressed={opened === name} onClick={() => setOpened(opened === name ? '' : name)} />
        <IconButton icon={Trash2} label={`Remove ${name}`} onClick={() => confirm(`Remove ${name}? The conversations of its runs stay.`) && act('DELETE', path(name))} />
      </div>
      <p class={opened === name ? 'plain' : 'clip'}>{each.prompt}</p>
      <p class="muted"><code>{each.cron}</code> {each.time_zone} · in {baseName(each.workspace)} · {each.next ? `next ${clock(each.next)}` : 'paused'}</p>
      <Problem text={each.problem} />
      {opened === name && <Runs name={name} />}
    </div>)}
    <div class="row"><button onClick={() => setAdding(true)}><Icon of={Plus} />New schedule</button></div>
  </>
}

function Runs({ name }: { name: string }) {
  const { value: runs, problem } = usePolled(() => get<Run[]>(path(name, '/runs')))
  return <>
    <Problem text={problem} />
    {runs?.length === 0 && <p class="muted">It has not run yet.</p>}
    <ul class="list">{runs?.map(run => <li key={run.conversation}>
      <div class="grow"><a href={'#' + run.conversation} onClick={closeOverlay}>{clock(run.started)}</a><p class="muted">{run.text}</p></div><Outcome of={run} />
    </li>)}</ul>
  </>
}

function NewSchedule({ settings, done }: { settings: Settings; done: () => void }) {
  const work = useWork()
  const folders = (lines = '', readOnly: boolean) => lines.split('\n').filter(line => line.trim()).map(line => ({ path: line, read_only: readOnly }))
  const add = ({ folder, usd, tokens, minutes, writable, readable, ...rest }: Record<string, string>) => send('POST', 'schedules', {
    ...rest, workspace: folder, budget: { usd: Number(usd), tokens: Number(tokens) }, answer_timeout_s: Number(minutes) * 60,
    grants: [...folders(writable, false), ...folders(readable, true)],
  }).then(done)
  return <form class="stack" onSubmit={work.submit(add)}>
    <label>Prompt<textarea name="prompt" rows={3} required autofocus /></label>
    <div class="row">
      <label class="grow">When, as cron<input name="cron" placeholder="30 8 * * mon-fri" required spellcheck={false} /></label>
      <label class="grow">Time zone<input name="time_zone" defaultValue={Intl.DateTimeFormat().resolvedOptions().timeZone} required spellcheck={false} /></label>
    </div>
    <FolderInput label="Workspace" initial={settings.workspace} />
    <div class="row">
      <label class="grow">Name<input name="name" placeholder="After the prompt" /></label>
      <label class="grow">Model<input name="model" placeholder={settings.model} spellcheck={false} /></label>
    </div>
    <div class="row">
      <label class="grow">US dollars a run<input name="usd" type="number" min="0.0001" step="any" /></label>
      <label class="grow">Tokens a run<input name="tokens" type="number" min="1" placeholder="2000000" /></label>
    </div>
    <div class="row">
      <label class="grow">Approvals<select name="approve"><option value="ask">Ask me</option><option value="deny">Deny all</option><option value="all">Allow all</option></select></label>
      <label class="grow">Minutes to answer<input name="minutes" type="number" min="1" defaultValue="10" /></label>
    </div>
    <div class="row">
      <label class="grow">Folders to write<textarea name="writable" placeholder="One a line" spellcheck={false} /></label>
      <label class="grow">Folders to read<textarea name="readable" placeholder="One a line" spellcheck={false} /></label>
    </div>
    <Problem text={work.problem} />
    <div class="row end"><button type="button" onClick={done}>Cancel</button><button class="primary" disabled={work.busy}>Add</button></div>
  </form>
}
