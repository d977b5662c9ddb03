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
    <Spending board={board} />
    {planned.length > 0 && <section><h3>Plan</h3><PlanGraph steps={planned} /></section>}
    <section>
      <h3>Workers</h3>
      {tasks.length === 0 && <p class="empty">Nobody has been given a task yet. Workers appear here when the commander delegates.</p>}
      {cards(tasks.filter(task => !task.earlier))}
      {earlier.length > 0 && <Fold summary={count(earlier.length, 'earlier task')}>{cards(earlier)}</Fold>}
    </section>
    {spans.length > 0 && <section><h3>Timeline of turn {board.turn}</h3><Timeline spans={spans} until={board.time} ticking={!moment && listing()?.state === 'running'} /></section>}
  </>
}

function Worker({ task, present }: { task: Task; present: boolean }) {
  const [steering, setSteering] = useState(false), work = useWork(), { index, status, assignee } = task
  const delegated = assignee !== 'commander' && assignee !== 'user', over = status === 'done' || status === 'failed' || status === 'skipped'
  const outcome = task.failure_reason ?? task.output_summary?.replace(/`|\*\*|^#+ /g, '')
  const order = (name: string) => () => work.run(() => command(name, { task: index }))
  return <div class="card worker" style={tint(assignee)} role="group" aria-label={`Task ${index}`}>
    <div class="card-head"><Avatar name={assignee} /><b>{agentName(assignee)}</b><span class="muted grow">#{index}</span><Status of={status} /></div>
    <p>{task.title}</p>
    {status === 'in_progress' && <Doing task={task} present={present} />}
    {outcome && <p class="muted summary">{outcome}</p>}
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
  const limits = [budget?.usd && dollars(budget.usd), budget?.tokens && count(budget.tokens, 'token')].filter(Boolean).join(' or ')
  const used = Math.max((turn?.cost_usd ?? 0) / (budget?.usd ?? Infinity), tokens(turn) / (budget?.tokens ?? Infinity))
  return <section class="spending">
    <div class="row"><h3 class="grow">This turn</h3><b>{spending(turn)}</b></div>
    {budget && <label class="muted"><progress value={used} />{Math.round(used * 100)}% of a budget of {limits}</label>}
    <Fold summary={`The whole conversation: ${spending(usage)}`}>
      {spenders.map(each => <div class="row muted"><span class="grow">{agentName(each.name)}</span>{spending(each.usage)}</div>)}
    </Fold>
  </section>
}
