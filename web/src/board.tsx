import { CornerDownRight, RotateCcw, Square } from 'lucide'
import { useState } from 'preact/hooks'
import { PlanGraph, Timeline } from './charts'
import { agentName, count, dollars, spending, tint, tokens } from './format'
import { FileChip } from './preview'
import { command, listing, shown, useStore } from './store'
import type { Board, Task } from './types'
import { Avatar, Fold, Icon, Problem, Status, useWork } from './widgets'

export function TeamBoard() {
  const { moment } = useStore('live', 'past', 'moment', 'conversations'), { board } = shown()
  if (!board) return null
  const { tasks = [], spans = [] } = board, planned = tasks.filter(task => task.planned), earlier = tasks.filter(task => task.earlier)
  const cards = (some: Task[]) => some.map(task => <Worker key={task.index} task={task} present={!moment} />)
  return <>
    {planned.length > 0 && <section><h3>Plan</h3><PlanGraph steps={planned} /></section>}
    <section>
      <h3>Workers</h3>
      {tasks.length === 0 && <p class="empty">Nobody has been given a task yet. Workers appear here when the commander delegates.</p>}
      {cards(tasks.filter(task => !task.earlier))}
      {earlier.length > 0 && <Fold summary={count(earlier.length, 'earlier task')}>{cards(earlier)}</Fold>}
    </section>
    {spans.length > 0 && <section><h3>Timeline of turn {board.turn}</h3><Timeline spans={spans} until={board.time} ticking={!moment && listing()?.state === 'running'} /></section>}
    <Spending board={board} />
  </>
}

function Worker({ task, present }: { task: Task; present: boolean }) {
  const [steering, setSteering] = useState(false), work = useWork(), { index, status, assignee } = task
  const delegated = assignee !== 'commander' && assignee !== 'user', over = status === 'done' || status === 'failed' || status === 'skipped'
  const order = (name: string) => () => work.run(() => command(name, { task: index }))
  return <div class="card worker" style={tint(assignee)} role="group" aria-label={`Task ${index}`}>
    <div class="card-head"><Avatar name={assignee} /><b>{agentName(assignee)}</b><span class="muted grow">#{index}</span><Status of={status} /></div>
    <p>{task.title}</p>
    {status === 'in_progress' && <Doing task={task} present={present} />}
    {(task.failure_reason ?? task.output_summary) && <p class="muted summary">{task.failure_reason ?? task.output_summary}</p>}
    {task.output_files && <div class="chips">{task.output_files.map(path => <FileChip path={path} />)}</div>}
    <div class="row">
      <span class="muted grow">{task.usage && spending(task.usage)}</span>
      {present && delegated && status === 'in_progress' &&
        <button class="quiet" aria-expanded={steering} onClick={() => setSteering(!steering)}><Icon of={CornerDownRight} />Steer</button>}
      {present && delegated && !over && <button class="quiet" aria-label="Stop task" onClick={order('stop')}><Icon of={Square} />Stop</button>}
      {present && over && status !== 'done' && <button class="quiet" onClick={order('retry')}><Icon of={RotateCcw} />Retry</button>}
    </div>
    {steering && !over && <form class="row" onSubmit={work.submit(({ text }) => command('send', { task: index, text, budget: undefined }).then(() => setSteering(false)))}>
      <input class="grow" name="text" aria-label={`Word to ${agentName(assignee)}`} placeholder="It reads this at its next step" required autocomplete="off" ref={focusOnce} />
      <button class="primary">Tell</button>
    </form>}
    <Problem text={work.problem} />
  </div>
}

const focusOnce = (input: HTMLInputElement | null) => input?.focus()

function Doing({ task, present }: { task: Task; present: boolean }) {
  const { drafts } = useStore('drafts'), draft = present ? drafts.find(each => each.task === task.index) : undefined
  return <code class="doing clip">{task.doing ?? ((draft?.text || draft?.thought)?.slice(-44) || 'Thinking…')}</code>
}

function Spending({ board: { budget, turn_usage: turn, usage, spenders = [] } }: { board: Board }) {
  return <section>
    <h3>Spending</h3>
    <div class="row"><span class="grow">This turn</span><b>{spending(turn)}</b></div>
    {budget?.usd && <label class="muted"><progress value={turn?.cost_usd ?? 0} max={budget.usd} />of a budget of {dollars(budget.usd)}</label>}
    {budget?.tokens && <label class="muted"><progress value={tokens(turn)} max={budget.tokens} />of a budget of {count(budget.tokens, 'token')}</label>}
    <div class="row"><span class="grow">Conversation</span><b>{spending(usage)}</b></div>
    {spenders.map(each => <div class="row muted"><span class="grow">{agentName(each.name)}</span>{spending(each.usage)}</div>)}
  </section>
}
