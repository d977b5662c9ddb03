import { ArrowRight, FileDiff, GitFork, ListChecks } from 'lucide'
import type { ComponentChildren } from 'preact'
import { memo } from 'preact/compat'
import { useState } from 'preact/hooks'
import { fork } from './actions'
import { onPhone } from './api'
import { AskCard } from './ask'
import { agentName, clock, count, tint } from './format'
import { Markdown } from './markdown'
import { FileChip } from './preview'
import { Step } from './step'
import { update } from './store'
import type { Draft, Item } from './types'
import { Avatar, CopyButton, Fold, Icon, IconButton } from './widgets'

/** Who is speaking, as far as a run of bubbles goes. A dispatch stands apart. */
export const voice = ({ from, task = 0, kind = 'work' }: Partial<Item>) =>
  (kind === 'work' || kind === 'message') && !(from === 'commander' && task) ? `${from}#${task}` : undefined

interface BubbleProps { from: string; task?: number; to?: string; time?: string; continued: boolean; children: ComponentChildren }

const Bubble = ({ from, task, to, time, continued, children }: BubbleProps) =>
  <article class={'bubble' + (continued ? ' continued' : '')} style={tint(from)} data-from={from}>
    {!continued && <div class="who">
      <Avatar name={from} /><b>{agentName(from)}</b>
      {to && <><Icon of={ArrowRight} /><b style={tint(to)}>{agentName(to)}</b></>}
      {!!task && <span>#{task}</span>}{time && <time dateTime={time}>{clock(time)}</time>}
    </div>}
    <div class="said">{children}</div>
  </article>

const Thought = ({ text, label = 'Reasoning' }: { text?: string; label?: string }) =>
  text ? <Fold kind="thought" summary={label}><Markdown text={text} /></Fold> : null

export const DraftBubble = memo(({ draft, continued }: { draft: Draft; continued: boolean }) =>
  <Bubble from={draft.from} task={draft.task} continued={continued}>
    <Thought text={draft.thought} label={draft.text ? undefined : 'Thinking…'} />
    {draft.text && <Markdown text={draft.text} />}
  </Bubble>)

export const ChatItem = memo(({ item, continued }: { item: Item; continued: boolean }) => {
  const { from, task, time, text = '' } = item
  switch (item.kind) {
    case 'message': return <Message item={item} continued={continued} />
    case 'ask': return <AskCard item={item} ask={item.ask!} />
    case 'notice': return <p class={'notice ' + (item.status ?? '')}>{text}</p>
    case 'work': return <Bubble from={from} task={task} time={time} continued={continued}>
      {item.parts?.map(part => part.kind === 'tool' ? <Step part={part} /> : part.kind === 'text' ? <Markdown text={part.text} /> : <Thought text={part.text} />)}
    </Bubble>
    case 'plan': return <div class="card">
      <div class="card-head"><Icon of={ListChecks} /><b>Plan</b><button class="link" onClick={() => update({ panel: 'team' })}>Show on the board</button></div>
      <ol class="plan">{item.steps?.map(step => <li>{step.title} <span class="tag" style={tint(step.assignee)}>{step.assignee}</span></li>)}</ol>
    </div>
    case 'changes': return <div class="card">
      <div class="card-head">
        <Icon of={FileDiff} /><b>{count(item.files?.length ?? 0, 'file')} changed</b>
        <button class="link" onClick={() => update({ panel: 'changes', changesTurn: item.turn })}>Review</button>
      </div>
      <div class="chips">{item.files?.map(file => file.change === 'deleted' ? <del class="chip">{file.path}</del> : <FileChip path={file.path} />)}</div>
      {text && <p class="muted">{text}</p>}
    </div>
  }
})

function Message({ item, continued }: { item: Item; continued: boolean }) {
  const { from, to, task, time, text = '' } = item
  if (from === 'user') {
    return <article class="mine" data-from="user">
      {to !== 'commander' && <span class="muted">to {agentName(to ?? '')} #{task}</span>}
      <p class="plain" dir="auto">{text}</p>
      {item.attachments && <div class="chips">{item.attachments.map(path => <FileChip path={path} />)}</div>}
    </article>
  }
  return <Bubble from={from} task={task} to={to === 'user' ? undefined : to} time={time} continued={continued}>
    <Thought text={item.thought} />
    {to === 'user' ? <Markdown text={text} /> : <Between text={text} brief={from === 'commander'} />}
    {to === 'user' && <div class="tools"><CopyButton text={text} />{!onPhone && <IconButton icon={GitFork} label="Fork from this message" onClick={() => fork(item.through ?? item.id)} />}</div>}
  </Bubble>
}

/** What agents tell each other. A brief shows only its first paragraph at first, since the rest repeats the chat. */
function Between({ text, brief }: { text: string; brief: boolean }) {
  const [whole, setWhole] = useState(!brief), start = text.trim().split('\n\n', 1)[0]!
  return <div class="between">
    <Markdown text={whole ? text : start} />
    {brief && start !== text.trim() && <button class="link" aria-expanded={whole} onClick={() => setWhole(!whole)}>{whole ? 'Less' : 'Whole brief'}</button>}
  </div>
}
