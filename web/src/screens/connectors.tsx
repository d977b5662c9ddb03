import { LogIn, LogOut, Plus, RefreshCw, Trash2 } from 'lucide'
import { useState } from 'preact/hooks'
import { get, reason, send } from '../api'
import { count, unmasked } from '../format'
import { Fold, Icon, IconButton, Problem, useLoaded, useWork } from '../widgets'

interface Connector { name: string; transport: string; target: string; origin?: string; disabled: boolean; signed_in: boolean; tools: number | null }
interface List { connectors?: Connector[]; catalogue: { name: string; description: string }[]; warnings?: string[] }
interface Offered { name?: string; uri?: string; description?: string }
interface Listing { tools?: Offered[]; resources?: Offered[]; prompts?: Offered[]; warnings?: string[] }
interface Preview { servers?: { name: string; verbatim: string; local: boolean }[]; warnings?: string[] }
interface Connection { name?: string; sign_in?: string; warnings?: string[] }
type Draft = Record<string, string>

export function Connectors() {
  const [changes, setChanges] = useState(0), [adding, setAdding] = useState(false), [latest, setLatest] = useState<Connection>({}), work = useWork()
  const { value, problem } = useLoaded(() => get<List>('connectors'), [changes])
  const settle = (connection: Connection) => {
    setLatest(connection)
    setAdding(false)
    setChanges(n => n + 1)
    if (connection.sign_in) send<Connection>('POST', `connectors/${connection.name}/await`).then(settle, (error: unknown) => settle({ warnings: [reason(error)] }))
  }
  const act = (name: string, what: string) => work.run(() => send<Connection>('POST', `connectors/${name}/${what}`).then(settle))
  if (adding && value) return <Add list={value} done={settle} />
  return <>
    <p class="muted">A connector is an MCP server whose tools agents can use. You are asked before an agent uses one. A change holds from the next turn.</p>
    <ul class="list">{value?.connectors?.map(({ name, transport, target, origin, disabled, signed_in, tools }) => <li key={name}>
      <div class="grow">
        <b>{name}</b> {origin && <span class="badge" title={origin}>Workspace</span>}
        <p class="muted clip">{unmasked(target)}</p>
        {tools === null ? <p class="muted">Not connected yet</p> : <Fold summary={count(tools, 'tool')}><Offers name={name} changes={changes} /></Fold>}
      </div>
      {!origin && <input type="checkbox" checked={!disabled} aria-label={`Offer ${name} to agents`} onChange={() => act(name, disabled ? 'enable' : 'disable')} />}
      {transport !== 'stdio' && <IconButton icon={signed_in ? LogOut : LogIn} label={`Sign ${signed_in ? 'out of' : 'in to'} ${name}`} onClick={() => act(name, signed_in ? 'logout' : 'login')} />}
      <IconButton icon={RefreshCw} label={`Reconnect ${name}`} onClick={() => act(name, 'refresh')} />
      {!origin && <IconButton icon={Trash2} label={`Remove ${name}`} onClick={() => confirm(`Remove ${name}, with its secrets and its permissions?`) && act(name, 'remove')} />}
    </li>)}</ul>
    <p role="status" class="muted">{work.busy ? 'Working…' : latest.sign_in && <a href={latest.sign_in} target="_blank" rel="noreferrer">Sign in to {latest.name}</a>}</p>
    {[problem, work.problem, ...value?.warnings ?? [], ...latest.warnings ?? []].map(text => <Problem text={text} />)}
    <div class="row"><button onClick={() => setAdding(true)}><Icon of={Plus} />Add a connector</button></div>
  </>
}

function Offers({ name, changes }: { name: string; changes: number }) {
  const { value, problem } = useLoaded(() => get<Listing | null>('connectors/' + name), [name, changes])
  const rows = (kind: string, all: Offered[] = []) => all.map(each => <p class="clip"><span class="badge">{kind}</span> <b>{unmasked(each.name ?? each.uri ?? '')}</b> <span class="muted">{each.description}</span></p>)
  return <>
    {rows('Tool', value?.tools)}{rows('Resource', value?.resources)}{rows('Prompt', value?.prompts)}
    {[problem, ...value?.warnings ?? []].map(text => <Problem text={text} />)}
  </>
}

/** Nothing is started until the user has seen exactly what would be. */
function Add({ list, done }: { list: List; done: (connection: Connection) => void }) {
  const [shown, setShown] = useState<Preview & { draft: Draft }>(), work = useWork()
  const review = (draft: Draft) => send<Preview>('POST', 'connectors/preview', draft).then(preview => setShown({ ...preview, draft }))
  return <>
    {shown && <div class="stack">
      {shown.servers?.map(({ name, verbatim, local }) => <div key={name}>
        <p><b>{name}</b> {local ? 'runs this on your machine, outside the sandbox:' : 'is reached at:'}</p>
        <pre class="output" tabIndex={0}>{unmasked(verbatim)}</pre>
      </div>)}
      {[work.problem, ...shown.warnings ?? []].map(text => <Problem text={text} />)}
      <div class="row end">
        <span class="muted" role="status">{work.busy && 'Connecting…'}</span><button onClick={() => setShown(undefined)}>Back</button>
        {shown.servers && <button class="primary" onClick={() => work.run(() => send<Connection>('POST', 'connectors', shown.draft).then(done))}>Connect</button>}
      </div>
    </div>}
    <div class="stack" style={shown && { display: 'none' }}>
      <form class="stack" onSubmit={work.submit(({ connector = '', target = '', values = '' }) => review({ name: connector, target, values }))}>
        <label>Name<input name="connector" required autocomplete="off" /></label>
        <label>Command or URL<input name="target" required autocomplete="off" spellcheck={false} /></label>
        <label>Variables for a command, or headers for a URL, one a line<textarea name="values" rows={2} placeholder="NAME=value" spellcheck={false} /></label>
        <div class="row end"><button type="button" onClick={() => done({})}>Cancel</button><button class="primary">Review</button></div>
      </form>
      {!shown && <Problem text={work.problem} />}
      <Fold summary="Import mcpServers JSON">
        <form class="stack" onSubmit={work.submit(review)}>
          <textarea name="json" aria-label="mcpServers JSON" rows={6} required spellcheck={false} />
          <div class="row end"><button class="primary">Review the import</button></div>
        </form>
      </Fold>
      <h3>Well-known servers</h3>
      <ul class="list">{list.catalogue.filter(({ name }) => !list.connectors?.some(each => each.name === name)).map(({ name, description }) => <li key={name}>
        <div class="grow"><b>{name}</b><p class="muted">{description}</p></div>
        <IconButton icon={Plus} label={`Add ${name}`} onClick={() => work.run(() => review({ name }))} />
      </li>)}</ul>
    </div>
  </>
}
