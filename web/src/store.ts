import { useLayoutEffect, useReducer } from 'preact/hooks'
import { get, reason, send } from './api'
import type { Board, Budget, Draft, Item, Listing, Settings } from './types'

export interface Chat { items: Item[]; more: boolean; board?: Board }

/** A moment of the journal, and the agent through whose eyes it is seen. */
export interface Moment { until: number; as: string }

export type Overlay =
  | { kind: 'palette' | 'settings' | 'rename' | 'delete' | 'workspace' | 'model' | 'budget' | 'menu' }
  | { kind: 'file'; path: string }

export interface State {
  settings?: Settings
  conversations: Listing[]
  id: string
  live: Chat
  drafts: Draft[]
  moment?: Moment
  past?: Chat
  /** The workspace of a new conversation, and what the next turn gets. */
  workspace: string
  model: string
  budget?: Budget
  panel?: 'team' | 'changes'
  /** The turn whose changes are shown, or 0 for the latest. */
  changesTurn: number
  /** Grows whenever a turn may have been undone or redone. */
  reverts?: number
  drawer: boolean
  overlay?: Overlay
  toast?: string
  fault?: string
  signedOut?: string
}

export const noChat: Chat = { items: [], more: false }
export const state: State = { conversations: [], id: '', live: noChat, drafts: [], workspace: '', model: '', changesTurn: 0, drawer: false }

const listeners = new Set<() => void>()

export function update(change: Partial<State>) {
  Object.assign(state, change)
  for (const listener of listeners) listener()
}

/** Returns some fields of the state, and draws the component again when one of them changes. */
export function useStore<Key extends keyof State>(...keys: Key[]): Pick<State, Key> {
  const [, redraw] = useReducer((count: number) => count + 1, 0)
  const drawn = keys.map(key => state[key])
  useLayoutEffect(() => {
    const check = () => { if (keys.some((key, i) => state[key] !== drawn[i])) redraw(0) }
    listeners.add(check)
    check()
    return () => { listeners.delete(check) }
  })
  return state
}

type Choices = Partial<Pick<State, 'model' | 'budget'>>

/** What has been chosen for a conversation's turns. The tab keeps it, so that a reload does not lift a budget. */
export const choicesFor = (id: string) => JSON.parse(sessionStorage.getItem('choices ' + id) ?? '{}') as Choices

export function keepChoice(choice: Choices) {
  update(choice)
  sessionStorage.setItem('choices ' + state.id, JSON.stringify({ model: state.model, budget: state.budget }))
}

export const here = (rest = '') => `conversations/${state.id}${rest}`
export const shown = () => state.moment && state.past ? state.past : state.live
export const listing = () => state.conversations.find(each => each.id === state.id)

/** Runs something to its end, and shows why if it fails. */
export function attempt(work: Promise<unknown>) {
  work.catch((error: unknown) => update({ toast: reason(error) }))
}

export async function loadSettings() {
  const settings = await get<Settings>('settings')
  document.documentElement.dataset.theme = settings.theme
  update({ settings, workspace: state.workspace || settings.workspace })
}

export async function command(name: string, order: object = {}) {
  const { warnings } = await send<{ warnings?: string[] }>('POST', here('/' + name), { model: state.model, budget: state.budget, ...order })
  if (warnings) update({ toast: warnings.join('\n') })
}
