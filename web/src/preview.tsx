import { Download, FileText, Play } from 'lucide'
import { useEffect, useState } from 'preact/hooks'
import { preview } from './actions'
import { download, get, request, send, withQuery } from './api'
import { Code } from './code'
import { baseName, extension } from './format'
import { LinkBase, Markdown } from './markdown'
import { attempt, here } from './store'
import { Dialog, Icon, Problem, Status, useLoaded } from './widgets'

const pictures = ['png', 'jpg', 'jpeg', 'gif', 'webp', 'avif', 'bmp'], pages = ['html', 'htm', 'svg']

const source = (path: string) => withQuery(here('/file'), { path })

export const FileChip = ({ path }: { path: string }) =>
  <button type="button" class="chip file" title={path} onClick={() => preview(path)}><Icon of={FileText} /><span>{baseName(path)}</span></button>

export function Preview({ path }: { path: string }) {
  const [raw, setRaw] = useState(false), [scripts, setScripts] = useState(false)
  const type = extension(path), page = pages.includes(type)
  return <Dialog title={baseName(path)} kind="wide">
    <div class="row">
      <span class="muted grow clip">{path}</span>
      {page && !raw && <button aria-pressed={scripts} onClick={() => setScripts(!scripts)}><Icon of={Play} />Run scripts</button>}
      {(page || type === 'md') && <button aria-pressed={raw} onClick={() => setRaw(!raw)}>Source</button>}
      <button onClick={() => attempt(download(source(path), baseName(path)))}><Icon of={Download} />Download</button>
    </div>
    {pictures.includes(type) ? <Picture path={path} /> : page && !raw ? <Frame key={String(scripts)} path={path} scripts={scripts} /> : <Text path={path} raw={raw} />}
  </Dialog>
}

function Picture({ path }: { path: string }) {
  const { value, problem } = useLoaded(async () => URL.createObjectURL(await (await request(source(path))).blob()), [path])
  useEffect(() => () => { if (value) URL.revokeObjectURL(value) }, [value])
  return value ? <img class="picture" src={value} alt={baseName(path)} /> : <Problem text={problem} />
}

function Frame({ path, scripts }: { path: string; scripts: boolean }) {
  const { value, problem } = useLoaded(() => send<string>('POST', here('/frame'), { path, scripts }), [path])
  return value ? <iframe title={baseName(path)} sandbox={scripts ? 'allow-scripts' : ''} src={value} /> : <Problem text={problem} />
}

function Text({ path, raw }: { path: string; raw: boolean }) {
  const { value, problem } = useLoaded(() => get<{ kind: string; text: string; cut: boolean }>(here('/text'), { path }), [path])
  if (!value) return problem ? <Problem text={problem} /> : <Status of="in_progress" />
  if (value.kind === 'image') return <Picture path={path} />
  const prose = value.kind === 'docx' || extension(path) === 'md' && !raw
  return <>
    {value.kind !== 'text' && <p class="muted">This is the document's text. Download it to see its layout.</p>}
    {prose ? <LinkBase.Provider value={path}><Markdown text={value.text} /></LinkBase.Provider> : value.kind === 'text' ? <Code text={value.text} language={extension(path)} /> : <p class="plain">{value.text}</p>}
    {value.cut && <p class="muted">This is the first MiB. Download the file for the rest.</p>}
  </>
}
