import { RefreshCw, Trash2 } from 'lucide'
import { useEffect, useState } from 'preact/hooks'
import { get, send } from '../api'
import { baseName, count } from '../format'
import { FolderInput } from '../setup'
import { loadSettings } from '../store'
import { Fold, Icon, IconButton, Problem, useLoaded, useWork } from '../widgets'

interface Root { path: string; files: number; unread: number; problems?: { path: string; reason: string }[] }
interface Standing { roots?: Root[]; passages: number; embedded: number; embedding_model?: string; busy: boolean; note?: string }
interface Report { indexed: number; unchanged: number; forgotten: number; left_out: number }
interface Found { hits?: { path: string; place: string; text: string }[]; note?: string }

const standingMs = 2000, progressMs = 250

export function Knowledge() {
  const [looks, setLooks] = useState(0), [report, setReport] = useState<Report>(), work = useWork()
  const { value: standing, problem } = useLoaded(() => get<Standing>('knowledge'), [looks]), roots = standing?.roots ?? []
  const look = () => setLooks(n => n + 1)
  const edit = (method: 'POST' | 'DELETE', ...paths: string[]) => send<Report>(method, 'knowledge', { paths }).then(setReport).finally(look)
  useEffect(() => {
    const timer = standing?.busy ? setTimeout(look, standingMs) : undefined
    return () => clearTimeout(timer)
  }, [standing])
  return <>
    <p class="muted">Agents in every workspace can search what you add here, and cite it. Hidden, private and ignored files are left out.</p>
    <ul class="list">{roots.map(root => <li key={root.path}>
      <div class="grow">
        <p class="clip" title={root.path}><b>{root.path}</b></p><p class="muted">{count(root.files, 'file')}</p>
        {root.unread > 0 && <Fold summary={`${root.unread} could not be read`}>
          {root.problems?.map(each => <p class="muted"><b title={each.path}>{baseName(each.path)}</b>: {each.reason}</p>)}
        </Fold>}
      </div>
      <IconButton icon={Trash2} label={`Forget ${root.path}`} onClick={() => work.run(() => edit('DELETE', root.path))} />
    </li>)}</ul>
    <form class="stack" key={roots.length} onSubmit={work.submit(({ folder = '' }) => edit('POST', folder))}>
      <FolderInput label="File or folder" />
      {work.busy && <Indexing />}
      <Problem text={work.problem || problem} />
      <div class="row end">
        <span class="muted grow" role="status">
          {report && `${count(report.indexed, 'file')} indexed, ${report.unchanged} unchanged, ${report.forgotten} forgotten, ${report.left_out} left out`}
        </span>
        {roots.length > 0 && <button type="button" onClick={() => work.run(() => edit('POST'))}><Icon of={RefreshCw} />Update</button>}
        <button class="primary">Add</button>
      </div>
    </form>
    {roots.length > 0 && <Search />}
    {standing && <Meaning standing={standing} changed={look} />}
  </>
}

function Indexing() {
  const [polls, setPolls] = useState(0), { value } = useLoaded(() => get<{ done: number; total: number }>('knowledge/progress'), [polls])
  useEffect(() => {
    const timer = setTimeout(() => setPolls(polls + 1), progressMs)
    return () => clearTimeout(timer)
  }, [value])
  return <progress aria-label="Files indexed" value={value?.done ?? 0} max={value?.total || 1} />
}

function Search() {
  const [found, setFound] = useState<Found>(), work = useWork()
  return <form class="stack" onSubmit={work.submit(({ q = '' }) => get<Found>('knowledge/search', { q }).then(setFound))}>
    <h3>Search</h3>
    <div class="row"><input class="grow" name="q" aria-label="Words to find" required autocomplete="off" /><button>Find</button></div>
    <Problem text={work.problem} />
    {found?.hits?.map(hit => <div class="card"><b title={hit.path}>{baseName(hit.path)}, {hit.place}</b><p class="plain" dir="auto">{hit.text}</p></div>)}
    {found && <p class="muted">{!found.hits && 'Nothing was found. '}{found.note}</p>}
  </form>
}

function Meaning({ standing: { embedding_model: model, embedded, passages, note }, changed }: { standing: Standing; changed: () => void }) {
  const work = useWork()
  return <form class="stack" onSubmit={work.submit(choice => send('PUT', 'knowledge/model', choice).then(loadSettings).then(changed))}>
    <h3>Search by meaning</h3>
    <p class="muted">The model that you name is sent your documents, and your conversations and memory when you search those. With none, search goes by keywords.</p>
    <div class="row">
      <input class="grow" name="model" aria-label="Embedding model" defaultValue={model} placeholder="ollama/all-minilm" autocomplete="off" spellcheck={false} /><button>Save</button>
    </div>
    {model && passages > 0 && <label>{embedded} of {count(passages, 'passage')} embedded<progress value={embedded} max={passages} /></label>}
    <Problem text={work.problem || note} />
  </form>
}
