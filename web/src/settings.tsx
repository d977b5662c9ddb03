import { Pencil, Plus, Trash2 } from 'lucide'
import type { FunctionComponent } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { send } from './api'
import { Connectors } from './screens/connectors'
import { Evolution } from './screens/evolution'
import { ExternalAgents } from './screens/external'
import { Knowledge } from './screens/knowledge'
import { Managed } from './screens/managed'
import { Memory } from './screens/memory'
import { Nodes } from './screens/nodes'
import { Packages } from './screens/packages'
import { Permissions } from './screens/permissions'
import { Phone } from './screens/phone'
import { Schedules } from './screens/schedules'
import { Skills } from './screens/skills'
import { Sync } from './screens/sync'
import { FolderInput, ProviderForm, providerTitle } from './setup'
import { attempt, loadSettings, useStore } from './store'
import type { Settings } from './types'
import { Avatar, Dialog, Icon, IconButton, Problem, useWork } from './widgets'

interface Props { settings: Settings }

const change = (method: 'PUT' | 'DELETE', path: string, body: object) => send(method, path, body).then(loadSettings)
const screens = {
  Models, 'Managed model': Managed, Agents, 'External agents': ExternalAgents, Skills, Packages, Connectors, Folders, Permissions,
  Knowledge, Memory, Evolution, Schedules, Sync, Phone, Nodes, Theme, 'config.toml': ConfigFile,
}

export function SettingsDialog() {
  const { settings } = useStore('settings'), [name, setName] = useState<keyof typeof screens>('Models'), Screen: FunctionComponent<Props> = screens[name]
  useEffect(() => attempt(loadSettings()), [])
  return <Dialog title="Settings" kind="settings"><div class="screens">
    <div class="tabs">{(Object.keys(screens) as typeof name[]).map(each => <button aria-pressed={each === name} onClick={() => setName(each)}>{each}</button>)}</div>
    <section class="stack" aria-label={`${name} settings`} tabIndex={0}>
      <Problem text={settings?.problem} />
      {settings && <Screen settings={settings} />}
    </section>
  </div></Dialog>
}

function Models({ settings: { providers = [], model } }: Props) {
  const work = useWork()
  return <>
    <p class="muted">The default model is <b>{model || 'not set'}</b>.</p>
    <ul class="list">{providers.flatMap(({ name, url, variables = [], stored = [] }) => [
      ...[...url ? [url] : [], ...variables.map(each => `Key from ${each}`)].map(text => <li><b>{providerTitle(name)}</b><span class="muted grow clip">{text}</span></li>),
      ...stored.map(({ fingerprint, ending }, i) => <li key={name + fingerprint}>
        <b>{providerTitle(name)}</b><span class="muted grow">Stored key {i + 1}{ending && `, …${ending}`}</span>
        <IconButton icon={Trash2} label={`Remove ${name} key ${i + 1}`} onClick={() => confirm(`Remove ${providerTitle(name)} key ${i + 1}${ending && `, which ends in ${ending}`}? It cannot be brought back.`) &&
          work.run(() => change('DELETE', 'keys', { provider: name, fingerprint }))} />
      </li>)])}
    </ul>
    <Problem text={work.problem} />
    <h3>Add a key or a server</h3>
    <ProviderForm providers={providers} verb="Save" />
  </>
}

const newAgent = '---\nname: translator\ndescription: When the commander should use this agent\n---\nWhat the agent is told.\n'

function Agents({ settings: { agents = [] } }: Props) {
  const [edited, setEdited] = useState<{ name: string; text: string; path?: string }>(), work = useWork()
  const done = (request: Promise<void>) => request.then(() => setEdited(undefined))
  if (edited) {
    return <form class="stack" onSubmit={work.submit(({ text }) => done(change('PUT', 'agents', { name: edited.name, text })))}>
      <label>{edited.path ?? (edited.name ? `Your own ${edited.name}, in place of the one that is there` : 'A new agent')}
        <textarea class="source" name="text" defaultValue={edited.text} spellcheck={false} />
      </label>
      <Problem text={work.problem} />
      <div class="row end">
        {edited.path && <button type="button" class="danger" onClick={() => confirm(`Delete the file of ${edited.name}? It cannot be brought back.`) &&
          work.run(() => done(change('DELETE', 'agents', { name: edited.name })))}>Delete its file</button>}
        <span class="grow" /><button type="button" onClick={() => setEdited(undefined)}>Cancel</button><button class="primary">Save</button>
      </div>
    </form>
  }
  return <>
    <ul class="list">{agents.map(agent => <li>
      <Avatar name={agent.name} /><div class="grow"><b>{agent.name}</b> {!agent.path && <span class="badge">{agent.origin ? `From the ${agent.origin}` : 'Built in'}</span>}<p class="muted">{agent.description}</p></div>
      <IconButton icon={Pencil} label={`Edit ${agent.name}`} onClick={() => setEdited(agent)} />
    </li>)}</ul>
    <div class="row"><button onClick={() => setEdited({ name: '', text: newAgent })}><Icon of={Plus} />New agent</button></div>
  </>
}

function Folders({ settings: { grants = [] } }: Props) {
  const work = useWork()
  return <>
    <p class="muted">Agents reach only their workspace and the folders that you grant here. A change holds from the next turn.</p>
    <ul class="list">{grants.map(grant => <li>
      <b class="grow clip">{grant.path}</b><span class="muted">{grant.read_only ? 'Read' : 'Read and write'}{grant.workspace && `, from ${grant.workspace}`}</span>
      <IconButton icon={Trash2} label={`Take back ${grant.path}`} onClick={() => work.run(() => change('DELETE', 'grants', grant))} />
    </li>)}</ul>
    <form class="stack" key={grants.length} onSubmit={work.submit(({ folder, readOnly }) => change('PUT', 'grants', { path: folder, read_only: !!readOnly }))}>
      <FolderInput label="Folder" />
      <label class="inline"><input type="checkbox" name="readOnly" />Only for reading</label>
      <Problem text={work.problem} />
      <div class="row end"><button class="primary">Grant</button></div>
    </form>
  </>
}

function Theme({ settings }: Props) {
  return <label>Theme
    <select value={settings.theme} onChange={event => attempt(change('PUT', 'theme', { theme: event.currentTarget.value }))}>
      <option value="system">As the system</option><option value="light">Light</option><option value="dark">Dark</option>
    </select>
  </label>
}

function ConfigFile({ settings: { config } }: Props) {
  const work = useWork(), [saved, setSaved] = useState(false)
  // A text area turns every line end into \n.
  const save = (text = '') => change('PUT', 'config', { was: config, text: text.replace(/\r?\n/g, config.includes('\r\n') ? '\r\n' : '\n') }).then(() => setSaved(true))
  return <form class="stack" onSubmit={work.submit(({ text }) => save(text))} onInput={() => setSaved(false)}>
    <label>Fallbacks, prices, limits and all else. It is checked before it is saved.<textarea key={config} class="source" name="text" defaultValue={config} spellcheck={false} /></label>
    <Problem text={work.problem} />
    <div class="row end"><span class="muted" role="status">{saved && 'Saved'}</span><button class="primary">Save</button></div>
  </form>
}
