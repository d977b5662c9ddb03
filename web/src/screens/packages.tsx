import { RefreshCw, Trash2 } from 'lucide'
import { useState } from 'preact/hooks'
import { get, send } from '../api'
import { count } from '../format'
import { loadSettings } from '../store'
import { IconButton, Problem, useLoaded, useWork } from '../widgets'

interface Cloned { name: string; url: string; commit: string }
interface Package extends Cloned {
  enabled: boolean; skills?: string[]; commands?: string[]; notes?: string[]
  installers?: { dir: string; argv: string[] }[]; dependencies?: 'allowed' | 'declined'
}
interface Installed { name: string; marketplace: string; skills?: string[]; agents?: string[]; notes?: string[] }
interface Offer { name: string; marketplace: string; kind: string; description: string; installed: boolean; unavailable?: string }
interface All { packages?: Package[]; marketplaces?: (Cloned & { items: number })[]; installed?: Installed[] }

const shownOffers = 50

/** One change at a time for a part of the screen, which shows its progress and its failure. */
function useChanges(changed: () => void) {
  const work = useWork()
  const ask = (method: 'POST' | 'PUT' | 'DELETE', path: string, body: object) => send(method, path, body).then(loadSettings).finally(changed)
  return {
    change: (...request: Parameters<typeof ask>) => work.run(() => ask(...request)),
    form: (path: string, label: string, verb: string, entries: number) =>
      <form class="stack" key={entries} onSubmit={work.submit(fields => ask('POST', path, fields))}>
        <label>{label}<input name="url" required placeholder="https://…, git@host:path or a local path" spellcheck={false} /></label>
        <Problem text={work.problem} />
        <div class="row end"><span class="muted" role="status">{work.busy && 'Working…'}</span><button class="primary">{verb}</button></div>
      </form>,
  }
}
type Change = ReturnType<typeof useChanges>['change']

export function Packages() {
  const [version, setVersion] = useState(0), changed = () => setVersion(n => n + 1), ofPackages = useChanges(changed), ofMarkets = useChanges(changed)
  const { value: { packages = [], marketplaces = [], installed = [] } = {}, problem } = useLoaded(() => get<All>('packages'), [version])
  return <>
    <p class="muted">A package is a git repository of skills, which only the commander sees, and of commands for the shell. A change holds from the next turn.</p>
    <Problem text={problem} />
    <ul class="list">{packages.map(each => <PackageRow key={each.name} of={each} change={ofPackages.change} />)}</ul>
    {ofPackages.form('packages', 'The package’s repository', 'Add the package', packages.length)}
    <h3>Marketplaces</h3>
    <p class="muted">A marketplace is a git repository of skills and agents, or of Claude Code’s plugins. Every agent sees what you install from one.</p>
    <ul class="list">{marketplaces.map(({ name, url, items }) => <li key={name}>
      <div class="grow"><b>{name}</b> <span class="badge">{count(items, 'item')}</span><p class="muted clip">{url}</p></div>
      <IconButton icon={RefreshCw} label={`Update the marketplace ${name}`} onClick={() => ofMarkets.change('POST', 'marketplaces/update', { name })} />
      <IconButton icon={Trash2} label={`Remove the marketplace ${name}`} onClick={() => ofMarkets.change('DELETE', 'marketplaces', { name })} />
    </li>)}</ul>
    {ofMarkets.form('marketplaces', 'The marketplace’s repository', 'Add the marketplace', marketplaces.length)}
    {installed.length > 0 && <h3>Installed</h3>}
    <ul class="list">{installed.map(({ name, marketplace, skills, agents, notes }) => <li key={name}>
      <div class="grow"><b>{name}</b> <span class="muted">from {marketplace}: {count(skills?.length ?? 0, 'skill')}, {count(agents?.length ?? 0, 'agent')}</span><Notes of={notes} /></div>
      <IconButton icon={Trash2} label={`Uninstall ${name}`} onClick={() => ofMarkets.change('DELETE', 'marketplaces/items', { name })} />
    </li>)}</ul>
    {marketplaces.length > 0 && <Offers version={version} change={ofMarkets.change} />}
  </>
}

const Notes = ({ of }: { of?: string[] }) => <>{of?.map(note => <p class="muted">Note: {note}</p>)}</>

function PackageRow({ of: { name, url, commit, enabled, skills, commands, notes, installers, dependencies }, change }: { of: Package; change: Change }) {
  const answer = (on: boolean, verb: string) => <button onClick={() => change('PUT', 'packages/dependencies', { name, on })}>{verb}</button>
  return <li>
    <input type="checkbox" aria-label={`Enable ${name}`} checked={enabled} onClick={event => { event.preventDefault(); change('PUT', 'packages/enabled', { name, on: !enabled }) }} />
    <div class="grow">
      <b>{name}</b> <span class="muted">{count(skills?.length ?? 0, 'skill')}{commands && `; commands: ${commands.join(', ')}`}</span>
      <p class="muted clip" title={url}>{commit.slice(0, 10)} of {url}</p>
      <Notes of={notes} />
      {installers && (dependencies === 'allowed' ? <div class="row"><span class="muted">Its dependencies are installed.</span>{answer(false, 'Remove them')}</div> : <div class="stack">
        <p>Installing its dependencies runs its code and theirs outside the sandbox, now and at each update:</p>
        <pre class="output" tabIndex={0}>{installers.map(({ dir, argv }) => argv.join(' ') + (dir === '.' ? '' : ` (in ${dir})`)).join('\n')}</pre>
        <div class="row">{answer(true, 'Install dependencies')}</div>
      </div>)}
    </div>
    <IconButton icon={RefreshCw} label={`Update ${name}`} onClick={() => change('POST', 'packages/update', { name })} />
    <IconButton icon={Trash2} label={`Remove ${name}`} onClick={() => confirm(`Remove the package ${name}?`) && change('DELETE', 'packages', { name })} />
  </li>
}

function Offers({ version, change }: { version: number; change: Change }) {
  const [search, setSearch] = useState(''), { value: offers = [], problem } = useLoaded(() => get<Offer[]>('marketplaces/items', { search }), [search, version])
  return <>
    <label>Search the marketplaces<input type="search" value={search} onInput={event => setSearch(event.currentTarget.value)} /></label>
    <Problem text={problem} />
    <ul class="list">{offers.slice(0, shownOffers).map(({ name, marketplace, kind, description, installed, unavailable }) => {
      const verb = installed ? 'Reinstall' : 'Install', id = `${name}@${marketplace}`
      return <li key={id}>
        <div class="grow"><b>{id}</b> <span class="badge">{kind}</span><p class="muted">{description}</p>{unavailable && <p class="muted">Unavailable: {unavailable}</p>}</div>
        {!unavailable && <button aria-label={`${verb} ${name}`} onClick={() => change('POST', 'marketplaces/items', { name: id })}>{verb}</button>}
      </li>
    })}</ul>
    {offers.length > shownOffers && <p class="muted">And {offers.length - shownOffers} more, which the search finds.</p>}
  </>
}
