import { Download } from 'lucide'
import { useLayoutEffect } from 'preact/hooks'
import { download, get, withQuery } from './api'
import { baseName } from './format'
import { citedAt, unescaped } from './markdown'
import { attempt } from './store'
import { Dialog, Icon, Problem, Status, useLoaded } from './widgets'

/** Shows the passages of the knowledge base that a link cites, between their neighbours. */
export function Citation({ href }: { href: string }) {
  const [path = '', place = ''] = href.split(citedAt).map(unescaped)
  const { value, problem } = useLoaded(() => get<{ place: string; text: string }[]>('knowledge/cited', { path, place }), [href])
  useLayoutEffect(() => { document.querySelector('.cited')?.scrollIntoView({ block: 'nearest' }) }, [value])
  return <Dialog title={`${baseName(path)}, ${place}`} kind="wide">
    <div class="row">
      <span class="muted grow clip">{path}</span>
      <button onClick={() => attempt(download(withQuery('knowledge/file', { path }), baseName(path)))}><Icon of={Download} />Download</button>
    </div>
    {!value && (problem ? <Problem text={problem} /> : <Status of="in_progress" />)}
    {value?.every(passage => passage.place !== place) && <Problem text="The file has no such passage now: it may have changed. This is its start." />}
    {value?.map(passage => <div class={'card' + (passage.place === place ? ' cited' : '')}>
      <span class="muted">{passage.place}</span><p class="plain" dir="auto">{passage.text}</p>
    </div>)}
  </Dialog>
}
