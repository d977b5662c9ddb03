import { Eye, Redo2, Undo2 } from 'lucide'
import { useState } from 'preact/hooks'
import { preview } from './actions'
import { get, onPhone, send } from './api'
import { Diff } from './code'
import { count } from './format'
import { here, update, useStore } from './store'
import type { FileChange } from './types'
import { Fold, Icon, Problem, useLoaded, useWork } from './widgets'

interface TurnChanges { turn: number; files: FileChange[] | null; undone: boolean; patch: string; cut: boolean }

/** So many files start unfolded. */
const unfolded = 8

export function Changes() {
  const { live, changesTurn, reverts } = useStore('live', 'changesTurn', 'reverts'), turns = live.board?.wrote ?? [], work = useWork()
  const [outcome, setOutcome] = useState<{ turn: number; files: FileChange[] }>()
  const { value, problem } = useLoaded(() => get<TurnChanges>(here('/changes'), { turn: changesTurn }), [changesTurn, turns.length, outcome, reverts])
  if (!value) return <Problem text={problem} />
  if (!value.files) return <p class="empty">There are no changes to files. A turn's changes appear here when it ends.</p>
  const { turn, undone } = value
  const revert = (how: object) => () => work.run(async () => setOutcome({ turn, files: await send<FileChange[] | null>('POST', here('/undo'), { turn, ...how }) ?? [] }))
  const left = outcome?.turn === turn ? outcome.files.filter(file => file.change !== 'restored') : []
  const patches = value.patch.split(/^(?=diff --git |Large files )/m).filter(Boolean)
  return <section>
    <div class="row">
      <select aria-label="Turn" value={turn} onChange={event => update({ changesTurn: Number(event.currentTarget.value) })}>
        {[...new Set([...turns, turn])].map(each => <option value={each}>Turn {each}</option>)}
      </select>
      <span class="muted grow">{count(value.files.length, 'file')}</span>
      {undone && <span class="badge">Undone</span>}
      {!onPhone && <button onClick={revert({ redo: undone })}><Icon of={undone ? Redo2 : Undo2} />{undone ? 'Redo' : 'Undo'}</button>}
    </div>
    <Problem text={work.problem} />
    {left.length > 0 && <div class="card open" role="status">
      {left.map(file => <p><b>{file.path}</b> was left as it is. {file.reason}</p>)}
      {left.some(file => file.doubtful) && <div class="row"><button onClick={revert({ confirmed: true })}>Put back the doubtful changes too</button></div>}
    </div>}
    {value.files.filter(file => file.doubtful || file.reason).map(file =>
      <p class="muted"><b>{file.path}</b> {file.reason ? `cannot be put back: ${file.reason}` : 'may have been changed by you or another conversation'}.</p>)}
    {patches.map((patch, i) => <FilePatch key={`${turn}/${i}`} patch={patch} open={i < unfolded} />)}
    {value.cut && <p class="muted">The rest is too long to show: <code>orkas diff</code> prints it.</p>}
  </section>
}

/** A patch quotes a path that has a space, and gives quotes, backslashes and control characters in octal. */
function pathOf(header: string) {
  const [, quoted, bare] = /^(?:diff --git|Large files(?: \/dev\/null and)?) (?:"[ab]\/([^"]*)"|[ab]\/([^ ]*))/.exec(header) ?? []
  return quoted?.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 8))) ?? bare ?? header
}

function FilePatch({ patch, open }: { patch: string; open: boolean }) {
  const lines = patch.replace(/\n$/, '').split('\n'), first = lines.findIndex(line => line.startsWith('@@')), hunks = first < 0 ? [] : lines.slice(first)
  const path = pathOf(lines[0]!), marked = (sign: string) => hunks.filter(line => line.startsWith(sign)).length
  return <Fold kind="patch" open={open} summary={<><b class="grow clip">{path}</b><span class="plus">+{marked('+')}</span><span class="minus">−{marked('-')}</span></>}>
    <Diff lines={first < 0 ? (lines.length > 1 ? lines.slice(1, 4) : lines) : hunks} />
    {!/^deleted file/m.test(patch) && <button class="quiet" onClick={() => preview(path)}><Icon of={Eye} />Preview</button>}
  </Fold>
}
