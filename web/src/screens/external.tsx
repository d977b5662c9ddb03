import { Plus, Trash2 } from 'lucide'
import { useState } from 'preact/hooks'
import { get, send } from '../api'
import { unmasked } from '../format'
import { loadSettings, useStore } from '../store'
import { Avatar, Icon, IconButton, Problem, useLoaded, useWork } from '../widgets'

interface Entry { name?: string; cli?: string; title?: string; origin?: string; command?: string; problem?: string; env?: string[]; allowed: boolean; reason?: string }

const words = (text: string, separator: RegExp) => text.split(separator).map(word => word.trim()).filter(Boolean)

export function ExternalAgents() {
  const store = useStore('live', 'workspace'), workspace = store.live.board?.workspace || store.workspace
  const [changes, setChanges] = useState(0), [asked, setAsked] = useState<Entry>(), work = useWork()
  const { value: entries = [], problem } = useLoaded(() => get<Entry[]>('external', { workspace }), [changes, workspace])
  const change = (method: 'POST' | 'PUT' | 'DELETE', path: string, body: object) =>
    send(method, path, { workspace, ...body }).then(loadSettings).then(() => { setAsked(undefined); setChanges(changes + 1) })
  const agents = entries.filter(entry => entry.name), others = entries.filter(entry => !entry.name)
  if (asked) {
    return <form class="stack" onSubmit={work.submit(() => change('PUT', 'external/consent', { name: asked.name, shown: asked.command }))}>
      <h3>Always allow {asked.name}?</h3>
      <p>In {unmasked(workspace)}, Orkas will run this without asking. That means {asked.reason}.</p>
      <pre class="output" tabIndex={0}>{unmasked(asked.command!)}</pre>
      <Problem text={work.problem} />
      <div class="row end"><button type="button" onClick={() => setAsked(undefined)}>Cancel</button><button class="primary">Allow outside the sandbox</button></div>
    </form>
  }
  return <>
    <p class="muted">Another program’s agent can work on the team, with its own tools, model and login. It runs outside the sandbox, so you are asked before it starts.</p>
    {agents.length > 0 && <ul class="list">{agents.map(entry => <li key={entry.name}>
      <Avatar name={entry.name!} />
      <div class="grow">
        <b>{entry.name}</b> <span class={entry.allowed ? 'badge allowed_always' : 'badge'}>{entry.problem ? 'Missing' : entry.allowed ? 'Always allowed here' : 'Asks first'}</span>
        {entry.origin && <> <span class="badge">From the {entry.origin}</span></>}
        <p class="muted">{unmasked(entry.command ?? entry.problem!)}</p>
      </div>
      {entry.allowed && <button aria-label={`Ask first for ${entry.name}`} onClick={() => work.run(() => change('DELETE', 'external/consent', { name: entry.name }))}>Ask first</button>}
      {!entry.allowed && entry.command && <button aria-label={`Always allow ${entry.name}`} onClick={() => setAsked(entry)}>Always allow</button>}
      {!entry.origin && <IconButton icon={Trash2} label={`Remove ${entry.name}`} onClick={() => confirm(`Delete the file of ${entry.name}?`) &&
        work.run(() => send('DELETE', 'external/consent', { name: entry.name }).then(() => change('DELETE', 'agents', { name: entry.name })))} />}
    </li>)}</ul>}
    {others.length > 0 && <h3>On this machine</h3>}
    <ul class="list">{others.map(({ cli, title, command, problem }) => <li key={cli}>
      <div class="grow"><b>{title}</b><p class="muted">{unmasked(command ?? problem!).replaceAll('`', '')}</p></div>
      {command && <button aria-label={`Add ${title}`} onClick={() => work.run(() => change('POST', 'external', { name: cli, cli }))}><Icon of={Plus} />Add</button>}
    </li>)}</ul>
    <Problem text={problem ?? work.problem} />
    <h3>Any program that speaks ACP</h3>
    <form class="stack" key={agents.length} onSubmit={work.submit(({ name, command = '', env = '' }) =>
      change('POST', 'external', { name: name?.trim(), command: words(command, /\n/), env: words(env, /[\s,]/) }))}>
      <label>Agent’s name<input name="name" required /></label>
      <label>The program, then each argument on a line of its own<textarea name="command" rows={3} required spellcheck={false} /></label>
      <label>Names of your variables that it gets<input name="env" spellcheck={false} /></label>
      <div class="row end"><button class="primary">Add agent</button></div>
    </form>
  </>
}
