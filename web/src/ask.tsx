import { MessageCircleQuestion, ShieldAlert } from 'lucide'
import { onPhone } from './api'
import { agentName, unmasked } from './format'
import { Markdown } from './markdown'
import { command, useStore } from './store'
import type { Ask, Field, Item } from './types'
import { Icon, Problem, useWork } from './widgets'

const outcomes: Record<string, string> = {
  allowed_once: 'Allowed once', allowed_for_run: 'Allowed for this turn', allowed_always: 'Always allowed', denied: 'Denied', skipped: 'Not answered', done: 'Answered', pending: 'Waiting for an answer',
}

export function AskCard({ item, ask }: { item: Item; ask: Ask }) {
  const { moment } = useStore('moment'), work = useWork()
  const open = item.status === 'pending' && !moment, approval = ask.kind === 'approval_request'
  const title = agentName(ask.from) + (approval ? ` wants to use ${ask.tool}` : ' asks')
  const wholeTurn = ask.concerns?.every(concern => concern.lasting && concern.category === 'connector')
  const approve = (status: string) => work.run(() => command('approve', { ask: item.id, status }))
  // Inputs are named by number, since an input's name hides the form's own property of that name.
  const answer = work.submit(form => command('answer', {
    ask: item.id, text: ask.fields ? JSON.stringify(Object.fromEntries(ask.fields.map((field, i) => [field.name, form['field' + i]]))) : form.answer,
  }))
  return <div class={'card ask' + (open ? ' open' : '')} role="group" aria-label={title}>
    <div class="card-head"><Icon of={approval ? ShieldAlert : MessageCircleQuestion} /><b>{title}</b>{!open && <span class={'badge ' + item.status}>{outcomes[item.status!]}</span>}</div>
    {approval ? <pre class="output" tabIndex={0}>{unmasked(ask.text)}</pre> : <Markdown text={ask.text} />}
    {ask.concerns && <p class="muted">This needs your approval, because {unmasked(ask.concerns.map(concern => concern.reason).join('; '))}.</p>}
    {item.text && (approval ? <p class="muted">Settled without asking: {item.text}.</p> : <Answer text={item.text} fields={ask.fields} />)}
    {open && approval && <div class="row">
      {!wholeTurn && <button class="primary" onClick={() => approve('allowed_once')}>Allow once</button>}
      {ask.concerns?.every(concern => concern.pattern) && <button class={wholeTurn ? 'primary' : undefined} onClick={() => approve('allowed_for_run')}>Allow for this turn</button>}
      {!onPhone && ask.concerns?.every(concern => concern.lasting) && <button onClick={() => approve('allowed_always')}>Always allow</button>}
      <button onClick={() => approve('denied')}>Deny</button>
    </div>}
    {open && !approval && <form class="stack" onSubmit={answer}>
      {ask.fields?.map((field, i) => <Blank field={field} name={'field' + i} />) ?? <input name="answer" aria-label="Your answer" placeholder="Your answer" required autocomplete="off" />}
      <div class="row"><button class="primary">Answer</button></div>
    </form>}
    <Problem text={work.problem} />
  </div>
}

function Blank({ field, name }: { field: Field; name: string }) {
  const { label, type, options = [], optional } = field
  return <label><span>{label ?? field.name}{optional && <span class="muted"> (optional)</span>}</span>
    {type === 'choice' || type === 'boolean'
      ? <select name={name} required={!optional}><option value="">Choose…</option>{(type === 'boolean' ? ['Yes', 'No'] : options).map(option => <option value={option}>{option}</option>)}</select>
      : type === 'number' ? <input name={name} type="number" step="any" required={!optional} /> : <input name={name} required={!optional} autocomplete="off" />}
  </label>
}

function Answer({ text, fields }: { text: string; fields?: Field[] }) {
  try {
    const values = JSON.parse(text) as Record<string, string | number | boolean>, given = fields?.filter(field => Object.hasOwn(values, field.name))
    const word = (value?: string | number | boolean) => typeof value === 'boolean' ? (value ? 'Yes' : 'No') : value
    if (given?.length) return <dl>{given.map(field => <><dt>{field.label ?? field.name}</dt><dd>{word(values[field.name])}</dd></>)}</dl>
  } catch { /* the user's own words */ }
  return <p class="answer plain">{text}</p>
}
