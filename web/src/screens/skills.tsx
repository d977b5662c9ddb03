import { CopyPlus, Trash2 } from 'lucide'
import { useState } from 'preact/hooks'
import { get, send, withQuery } from '../api'
import { FolderInput } from '../setup'
import { loadSettings, useStore } from '../store'
import { Fold, IconButton, Problem, useLoaded, useWork } from '../widgets'

interface Skill { name: string; description: string; path: string; tier: string; from?: string; note?: string; shadowed_by?: string; skipped?: string }
interface Review {
  state: 'empty' | 'untrusted' | 'changed' | 'trusted'; digest: string; mcp?: string; left_out?: string[]
  files: { path: string; size: number; executable?: boolean; change?: string }[]
}
type Change = <Answer>(method: 'POST' | 'PUT' | 'DELETE', path: string, body?: object) => Promise<Answer>

const shownRows = 100

export function Skills() {
  const store = useStore('workspace', 'live'), workspace = store.live.board?.workspace || store.workspace
  const [search, setSearch] = useState(''), [version, setVersion] = useState(0), [leftOut, setLeftOut] = useState<string[]>(), work = useWork(), adding = useWork()
  const { value, problem } = useLoaded(() => get<{ global: boolean; skills: Skill[] }>('skills', { workspace, search }), [workspace, search, version])
  const change: Change = <Answer,>(method: 'POST' | 'PUT' | 'DELETE', path: string, body?: object) =>
    send<Answer>(method, withQuery(path, { workspace }), body).finally(() => { setVersion(n => n + 1); return loadSettings() })
  const add = (source = '') => change<{ left_out?: string[] }>('POST', 'skills', { source }).then(added => setLeftOut(added.left_out))
  const loaded = value?.skills.filter(skill => !skill.skipped) ?? [], skipped = value?.skills.filter(skill => skill.skipped) ?? []
  return <>
    <p class="muted">Skills are instructions and scripts that agents load when a job calls for them. Only the commander sees package and global ones. A change holds from the next turn.</p>
    <Trust workspace={workspace} version={version} change={change} />
    <label>Search the skills<input type="search" value={search} onInput={event => setSearch(event.currentTarget.value)} /></label>
    <Problem text={problem ?? work.problem} />
    <ul class="list">{loaded.slice(0, shownRows).map(skill => <li key={skill.path}>
      <div class="grow">
        <div class="row"><b>{skill.name}</b><span class="badge">{skill.tier}</span><span class="muted">{[skill.from, skill.note].filter(Boolean).join(', ')}</span></div>
        <p class="muted">{skill.description}</p>
        <Fold summary="Instructions"><Instructions skill={skill} workspace={workspace} /></Fold>
      </div>
      {skill.shadowed_by ? null : skill.tier === 'custom'
        ? <IconButton icon={Trash2} label={`Delete ${skill.name}`} onClick={() => confirm(`Delete the skill ${skill.name} and its files?`) && work.run(() => change('DELETE', 'skills', skill))} />
        : <IconButton icon={CopyPlus} label={`Make ${skill.name} a custom skill`} onClick={() => work.run(() => add(skill.path))} />}
    </li>)}</ul>
    {value && !loaded.length && <p class="muted">{search ? 'No skill matches.' : 'There are no skills yet. Add a folder here, or a repository under Packages.'}</p>}
    {loaded.length > shownRows && <p class="muted">And {loaded.length - shownRows} more, which the search finds.</p>}
    {skipped.length > 0 && <h3>Skipped</h3>}
    <ul class="list">{skipped.slice(0, shownRows).map(skill => <li><div class="grow"><code>{skill.path}</code><p class="muted">{skill.skipped}</p></div></li>)}</ul>
    {value && <label class="inline">
      <input type="checkbox" defaultChecked={value.global} onChange={({ currentTarget: { checked: on } }) => work.run(() => change('PUT', 'skills/global', { on }))} />Use global skills
    </label>}
    <p class="muted">Those are the ones in ~/.agents/skills, ~/.claude/skills and ~/.codex/skills.</p>
    <form class="stack" onSubmit={adding.submit(({ folder }) => add(folder))}>
      <FolderInput label="A folder with a SKILL.md, to copy" />
      <Problem text={adding.problem || leftOut?.map(why => 'Left out: ' + why).join('\n')} />
      <div class="row end"><button class="primary">Add the skill</button></div>
    </form>
  </>
}

function Instructions({ skill: { name, path }, workspace }: { skill: Skill; workspace: string }) {
  const { value, problem } = useLoaded(() => get<{ text: string }>('skills/text', { workspace, name, path }), [path])
  return <><Problem text={problem} />{value && <pre class="output" tabIndex={0}>{path + '\n\n' + value.text}</pre>}</>
}

const standings = {
  untrusted: 'This workspace has skills, agents or MCP servers of its own. They are not loaded until you trust them.',
  changed: 'This workspace’s own skills, agents or MCP servers have changed since you trusted them, and are not loaded.',
  trusted: 'You trust this workspace’s own skills, agents and MCP servers as they are now.',
}

function Trust({ workspace, version, change }: { workspace: string; version: number; change: Change }) {
  const { value: review, problem } = useLoaded(() => get<Review>('trust', { workspace }), [workspace, version]), work = useWork()
  if (!review || review.state === 'empty') return <Problem text={problem} />
  const trusted = review.state === 'trusted'
  const lines = review.files.map(file => file.path + [file.change, file.executable && 'executable'].filter(Boolean).map(note => ` (${note})`).join(''))
  return <div class="card stack">
    <p><b>{standings[review.state]}</b></p>
    <Fold key={review.state} summary="Files" open={!trusted}>
      <div class="stack">
        <pre class="output" tabIndex={0}>{[...lines, ...review.left_out?.map(why => 'Left out: ' + why) ?? []].join('\n')}</pre>
        {review.mcp && <><p class="muted">The commands in .mcp.json run outside the sandbox:</p><pre class="output" tabIndex={0}>{review.mcp}</pre></>}
      </div>
    </Fold>
    <Problem text={work.problem} />
    <div class="row end">{trusted
      ? <button onClick={() => work.run(() => change('DELETE', 'trust'))}>Stop trusting</button>
      : <button class="primary" onClick={() => work.run(() => change('PUT', 'trust', { digest: review.digest }))}>Trust these files</button>}
    </div>
  </div>
}
