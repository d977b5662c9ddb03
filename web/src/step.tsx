import { diffLines } from 'diff'
import { get } from './api'
import { Code, Diff } from './code'
import { extension } from './format'
import { FileChip } from './preview'
import { here } from './store'
import type { Part } from './types'
import { Fold, Problem, Status, useLoaded } from './widgets'

const maxOutput = 200_000

interface Data { arguments?: string; text?: string; files?: { path: string; change?: string }[]; images?: unknown[] }

const verbs: Record<string, string> = {
  bash: 'Run', read_file: 'Read', write_file: 'Write', edit_file: 'Edit', stat_file: 'Inspect', search_files: 'Find', grep_files: 'Search',
  web_fetch: 'Fetch', web_search: 'Search the web', generate_image: 'Draw', skill: 'Skill', save_skill: 'Save a skill',
}

export const Step = ({ part }: { part: Part }) =>
  <Fold kind="step" summary={<><b>{verbs[part.tool!] ?? part.tool}</b><code>{part.text}</code><Status of={part.status!} /></>}><Details part={part} /></Fold>

function Details({ part }: { part: Part }) {
  const data = async (seq?: number) => seq ? (await get<{ data: Data }>(here(`/events/${seq}`))).data : {}
  const { value: [call, result] = [], problem } = useLoaded(() => Promise.all([data(part.call), data(part.result)]), [part.call, part.result])
  return <div class="step-body">
    <Problem text={problem} />
    {call && <Arguments tool={part.tool} json={call.arguments ?? ''} />}
    {result?.text && <pre class="output" tabIndex={0}>{result.text.slice(0, maxOutput)}</pre>}
    {result?.files && <div class="chips">{result.files.map(file => <FileChip path={file.path} />)}</div>}
  </div>
}

function Arguments({ tool, json }: { tool?: string; json: string }) {
  let given: Record<string, unknown>
  try {
    given = { ...JSON.parse(json) as object }
  } catch {
    return <Code text={json} />
  }
  const { command, content, path, old_string: before, new_string: after } = given
  if (tool === 'bash' && typeof command === 'string') return <Code text={command} language="bash" />
  if (tool === 'write_file' && typeof content === 'string') return <Code text={content} language={extension(String(path))} />
  const changes = typeof before === 'string' && typeof after === 'string' && diffLines(before + '\n', after + '\n', { timeout: 200 })
  if (!changes) return <Code text={JSON.stringify(given, null, 2)} language="json" />
  return <Diff lines={changes.flatMap(({ value, added, removed }) => value.slice(0, -1).split('\n').map(line => (added ? '+' : removed ? '-' : ' ') + line))} />
}
