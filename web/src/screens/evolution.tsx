import { Sparkles, Undo2 } from 'lucide'
import { useState } from 'preact/hooks'
import { get, send } from '../api'
import { Code, Diff } from '../code'
import { clock, count, spending } from '../format'
import type { Usage } from '../types'
import { Avatar, Fold, Icon, Problem, Status, useLoaded, useWork } from '../widgets'
import { ConversationLink, Switch } from './memory'

interface Signal { kind: string; weight: number; conversation: string; detail: string }
interface Standing { agent: string; due: boolean; reason: string; signals?: Signal[] }
interface Verdict { agent: string; status: string; reason: string; usage?: Usage }
interface Learnt { agent: string; strengths: string[] | null; weaknesses: { text: string }[] | null; skills: Record<string, string> }
interface Change { id: string; time: string; agent: string; summary: string; reason: string; evidence: Signal[]; model: string; usage: Usage | null; diff: string; reverted?: string }
interface View {
  enabled: boolean; next?: string; waiting?: string; problem?: string
  agents?: Standing[]; learnt?: Learnt[]; changes?: Change[]; last?: { time: string; verdicts: Verdict[] }
}

export function Evolution() {
  const [version, setVersion] = useState(0), work = useWork(), reload = () => setVersion(n => n + 1)
  const { value: view, problem } = useLoaded(() => get<View>('evolution'), [version])
  if (!view) return <Problem text={problem} />
  const { enabled, next, waiting, last, agents = [], learnt = [], changes = [] } = view
  return <>
    <Switch table="evolution" label="Let agents learn from their work" enabled={enabled} changed={reload} />
    <p class="muted">About every 12 hours a cheap model reads a digest of each due agent's recent work, and may change that agent's private skills and competence profile.</p>
    <Problem text={view.problem} />
    {enabled && <div class="row">
      <span class="grow">{waiting ?? (next ? `The next round is due at ${clock(next)}.` : 'The first round is 12 hours after your next turn.')}</span>
      <button disabled={work.busy} onClick={() => work.run(() => send('POST', 'evolution/round').then(reload))}><Icon of={Sparkles} />{work.busy ? 'Reflecting…' : 'Reflect now'}</button>
    </div>}
    <Problem text={work.problem} />
    {changes.length > 0 && <h3>Changes</h3>}
    <ul class="list">{changes.map(change => <ChangeRow key={change.id} change={change} reload={reload} />)}</ul>
    {last && <Fold key={last.time} open={version > 0} summary={`The last round, at ${clock(last.time)}`}>
      <ul class="list">{last.verdicts.map(({ agent, status, reason, usage }) => <li>
        <Status of={status} /><div class="grow"><b>{agent}</b><p class="muted">{reason}{usage && ` · ${spending(usage)}`}</p></div>
      </li>)}</ul>
    </Fold>}
    {agents.length > 0 && <h3>Agents</h3>}
    <ul class="list">{agents.map(standing => <AgentRow key={standing.agent} standing={standing} learnt={learnt.find(each => each.agent === standing.agent)} />)}</ul>
  </>
}

const Signals = ({ signals }: { signals: Signal[] }) => <>{signals.map(({ kind, weight, conversation, detail }) =>
  <p class="muted"><b>{kind.replaceAll('_', ' ')}</b> ({weight}) in <ConversationLink id={conversation} />: {detail}</p>)}</>

function AgentRow({ standing: { agent, due, reason, signals }, learnt }: { standing: Standing; learnt?: Learnt }) {
  return <li>
    <Avatar name={agent} />
    <div class="grow">
      <b>{agent}</b> <span class={due ? 'badge done' : 'badge'}>{due ? 'Due' : 'Not due'}</span>
      <p class="muted">{reason}</p>
      {learnt?.strengths?.map(text => <p><b>Strength:</b> {text}</p>)}
      {learnt?.weaknesses?.map(({ text }) => <p><b>Weakness:</b> {text}</p>)}
      {signals && <Fold summary={count(signals.length, 'signal')}><Signals signals={signals} /></Fold>}
      {Object.entries(learnt?.skills ?? {}).map(([name, text]) => <Fold summary={`Skill ${name}`}><Code text={text} language="markdown" /></Fold>)}
    </div>
  </li>
}

function ChangeRow({ change, reload }: { change: Change; reload: () => void }) {
  const work = useWork()
  return <li><div class="grow">
    <div class="row">
      <b class="grow">{change.agent} {change.summary}</b>
      {change.reverted
        ? <span class="badge">Reverted</span>
        : <button onClick={() => work.run(() => send('POST', 'evolution/revert', { id: change.id }).then(reload))}><Icon of={Undo2} />Revert</button>}
    </div>
    <p>{change.reason}</p>
    <p class="muted">{clock(change.time)} · {change.model} · {spending(change.usage)} · {change.id}</p>
    <Problem text={work.problem} />
    <Fold summary="Diff and evidence"><Diff lines={change.diff.trimEnd().split('\n').slice(2)} /><Signals signals={change.evidence} /></Fold>
  </div></li>
}
