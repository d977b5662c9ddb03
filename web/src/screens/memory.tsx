import { Archive, ArchiveRestore, Download, Pencil, Trash2 } from 'lucide'
import { useState } from 'preact/hooks'
import { download, get, send } from '../api'
import { clock, unmasked } from '../format'
import { loadSettings } from '../store'
import { closeOverlay, Fold, Icon, IconButton, Problem, useLoaded, useWork } from '../widgets'

interface Entry {
  id: string; owner: string; text: string; author: string; conversation?: string; written: string; edited?: string
  older: boolean; withheld?: string; left_out?: string
}
interface Shelf { owner: string; used: number; limit: number; entries: Entry[]; more: number }
interface View { enabled: boolean; owners: string[]; shelves: Shelf[] }
type Change = (method: 'POST' | 'PUT' | 'DELETE', path: string, body: object) => Promise<void>

const title = (owner: string) => owner === 'user' ? 'Your profile' : `Notes of ${owner}`

export const ConversationLink = ({ id }: { id: string }) => <a href={'#' + id} onClick={closeOverlay}>{id}</a>

/** Sets `enabled` in a table of config.toml. */
export function Switch({ table, label, enabled, changed }: { table: string; label: string; enabled: boolean; changed: () => void }) {
  const work = useWork()
  return <>
    <label class="inline">
      <input type="checkbox" role="switch" checked={enabled}
        onChange={() => work.run(() => send('PUT', table + '/switch', { enabled: !enabled }).then(changed).then(loadSettings))} />{label}
    </label>
    <Problem text={work.problem} />
  </>
}

export function Memory() {
  const [version, setVersion] = useState(0), [query, setQuery] = useState(''), work = useWork()
  const { value: view, problem } = useLoaded(() => get<View>('memory'), [version])
  const found = useLoaded(async () => query ? await get<{ entries: Entry[]; note?: string }>('memory/search', { q: query }) : undefined, [query, version])
  if (!view) return <Problem text={problem} />
  const reload = () => setVersion(n => n + 1), change: Change = (method, path, body) => send(method, path, body).then(reload)
  const add = (event: SubmitEvent) => {
    const field = (event.currentTarget as HTMLFormElement).querySelector('textarea')!
    work.submit(form => change('POST', 'memory', form).then(() => { field.value = '' }))(event)
  }
  const search = (event: SubmitEvent) => {
    event.preventDefault()
    setQuery((event.currentTarget as HTMLFormElement).querySelector('input')!.value.trim())
  }
  return <>
    <Switch table="memory" label="Let agents remember" enabled={view.enabled} changed={reload} />
    <p class="muted">Each turn starts with your profile and the agent's own notes. Older entries are found by search. Nothing is deleted unless you delete it.</p>
    <form class="row" role="search" onSubmit={search}>
      <input class="grow" type="search" aria-label="Search the memory" placeholder="Search" onInput={event => { if (!event.currentTarget.value) setQuery('') }} />
      <button type="button" onClick={() => work.run(() => download('memory/export', 'memory.md'))}><Icon of={Download} />Export</button>
    </form>
    <Problem text={found.problem} />
    {found.value?.note && <p class="muted">{found.value.note}</p>}
    {found.value
      ? found.value.entries.length ? <Entries entries={found.value.entries} change={change} owned /> : <p class="empty">No entry matches.</p>
      : view.shelves.filter(shelf => shelf.owner === 'user' || shelf.entries.length).map(shelf => <ShelfList key={shelf.owner} shelf={shelf} change={change} />)}
    <h3>Add an entry</h3>
    <form class="stack" onSubmit={add}>
      <label>To<select name="owner">{view.owners.map(owner => <option value={owner}>{title(owner)}</option>)}</select></label>
      <label>What to remember<textarea name="text" required /></label>
      <Problem text={work.problem} />
      <div class="row end"><button class="primary">Add</button></div>
    </form>
  </>
}

function ShelfList({ shelf: { owner, used, limit, entries, more }, change }: { shelf: Shelf; change: Change }) {
  const older = entries.filter(entry => entry.older).reverse()
  return <>
    <div class="row"><h3 class="grow">{title(owner)}</h3><span class="muted">{used} of {limit} characters</span></div>
    <progress aria-label={`${title(owner)}: characters used`} value={used} max={limit} />
    <Entries entries={entries.filter(entry => !entry.older)} change={change} />
    {older.length > 0 && <Fold summary={`${older.length + more} older`}>
      <Entries entries={older} change={change} />
      {more > 0 && <p class="muted">A search or an export has the other {more}.</p>}
    </Fold>}
  </>
}

const Entries = ({ entries, change, owned }: { entries: Entry[]; change: Change; owned?: boolean }) =>
  <ul class="list">{entries.map(entry => <Row key={entry.id} entry={entry} change={change} owned={owned} />)}</ul>

function Row({ entry, change, owned }: { entry: Entry; change: Change; owned?: boolean }) {
  const [editing, setEditing] = useState(false), work = useWork(), { id, older } = entry, absent = entry.withheld ?? entry.left_out
  if (editing) {
    return <li><form class="stack grow" onSubmit={work.submit(({ text }) => change('PUT', 'memory', { id, text }).then(() => setEditing(false)))}>
      <textarea name="text" aria-label="The entry" defaultValue={entry.text} />
      <Problem text={work.problem} />
      <div class="row end"><button type="button" onClick={() => setEditing(false)}>Cancel</button><button class="primary">Save</button></div>
    </form></li>
  }
  return <li>
    <div class="grow">
      <p class="plain">{entry.withheld ? unmasked(entry.text) : entry.text}</p>
      <p class="muted">
        {owned && `${title(entry.owner)}${older ? ', older' : ''} · `}{clock(entry.written)}, by {entry.author === 'user' ? 'you' : entry.author}
        {entry.conversation && <> in <ConversationLink id={entry.conversation} /></>}{entry.edited && ', edited by you'}
      </p>
      {absent && <p class="muted"><b>Not in the prompt:</b> {absent}.</p>}
      <Problem text={work.problem} />
    </div>
    <IconButton icon={Pencil} label="Edit" onClick={() => setEditing(true)} />
    <IconButton icon={older ? ArchiveRestore : Archive} label={older ? 'Restore' : 'Archive'} onClick={() => work.run(() => change('PUT', 'memory/older', { id, older: !older }))} />
    <IconButton icon={Trash2} label="Delete" onClick={() => confirm('Delete this entry? It cannot be brought back.') && work.run(() => change('DELETE', 'memory', { id }))} />
  </li>
}
