import { Download, FileDiff, FolderOpen, GitFork, History, Pencil, Settings, SquarePen, Trash2, Users, type IconNode } from 'lucide'
import { download, onPhone, send } from './api'
import { travel } from './live'
import { attempt, here, listing, state, update, type State } from './store'

export interface Choice { label: string; hint?: string; icon?: IconNode; run: () => void }

export function newConversation(workspace = listing()?.workspace || state.workspace) {
  update({ workspace })
  location.hash = 'new'
}

export const fork = (at = 0) => attempt(send<{ id: string }>('POST', here('/fork'), { at }).then(({ id }) => { location.hash = id }))
export const togglePanel = (panel: State['panel']) => update({ panel: state.panel === panel ? undefined : panel, changesTurn: 0 })
export const toggleTravel = () => travel(state.moment ? undefined : { until: state.live.board?.head ?? 1, as: '' })
export const preview = (path: string) => update({ overlay: { kind: 'file', path } })

export const onConversation: Choice[] = onPhone ? [] : [
  { label: 'Rename', icon: Pencil, run: () => update({ overlay: { kind: 'rename' } }) },
  { label: 'Fork', icon: GitFork, run: () => fork() },
  { label: 'Export as Markdown', icon: Download, run: () => attempt(download(here('/export?format=markdown'), state.id + '.md')) },
  { label: 'Export as JSON Lines', icon: Download, run: () => attempt(download(here('/export'), state.id + '.jsonl')) },
  { label: 'Delete', icon: Trash2, run: () => update({ overlay: { kind: 'delete' } }) },
]

export const views: Choice[] = [
  { label: 'Team board', icon: Users, run: () => togglePanel('team') },
  { label: 'Changes', icon: FileDiff, run: () => togglePanel('changes') },
  { label: 'Time travel', icon: History, run: toggleTravel },
]

export const anywhere: Choice[] = [
  { label: 'New conversation', icon: SquarePen, run: () => newConversation() },
  ...onPhone ? [] : [
    { label: 'Open another workspace', icon: FolderOpen, run: () => update({ overlay: { kind: 'workspace' } }) },
    { label: 'Settings', icon: Settings, run: () => update({ overlay: { kind: 'settings' } }) },
  ],
]
