// Keeps the state in step with the server.
import { SignedOut, get, send, stream } from './api'
import { attempt, choicesFor, here, listing, noChat, shown, state, update, type Chat, type Moment } from './store'
import type { Draft, Frame, Listing, Page } from './types'

const retryMs = 1000
/** A chat that is being followed at its end keeps this many items. */
const keptItems = 150

let connection = new AbortController()

export function connect() {
  connection.abort()
  const { signal } = connection = new AbortController()
  const follow = async () => {
    while (!signal.aborted) {
      const error: unknown = await stream(state.id, state.live.board?.head ?? 0, signal, take).catch((cause: unknown) => cause)
      if (signal.aborted) return
      if (error instanceof SignedOut) return update({ signedOut: error.message })
      update({ fault: error instanceof Error && !(error instanceof TypeError) ? error.message : 'Reconnecting… If Orkas has been closed, start it again and open its new link.' })
      await new Promise(resolve => setTimeout(resolve, retryMs))
    }
  }
  // A browser allows six connections to a server, so one hidden tab keeps watch for them all.
  if (document.hidden) navigator.locks.request('watch', { signal }, follow).catch(() => undefined)
  else void follow()
}

function take(frame: Frame) {
  if (frame.gone) return location.replace('#new')
  if (frame.rewound) return location.reload()
  if (frame.reverted) update({ reverts: (state.reverts ?? 0) + 1 })
  if (frame.conversations) announce(frame.conversations)
  const drafts = frame.drafts.map(gain => {
    const had = gain.fresh ? undefined : state.drafts.find(draft => draft.task === gain.task)
    return !had ? gain : gain.text || gain.thought ? { ...had, text: had.text + gain.text, thought: had.thought + gain.thought } : had
  })
  if (!frame.board && !frame.conversations && frame.fault === state.fault) return drawSoon(drafts)
  update({ drafts, fault: frame.fault, conversations: frame.conversations ?? state.conversations, live: merge(state.live, frame) })
  if (frame.conversations && !document.hidden && listing()?.unread) send('POST', here('/seen')).catch(() => undefined)
}

let drawing = 0

/** Drafts grow more often than the screen is painted, so they are drawn once for each paint. */
function drawSoon(drafts: Draft[]) {
  state.drafts = drafts
  drawing ||= requestAnimationFrame(() => { drawing = 0; update({}) })
}

function merge(chat: Chat, { items = [], whole, more = false, board }: Page): Chat {
  if (!board) return chat
  if (whole) return { items, more, board }
  const changed = new Map(items.map(item => [item.id, item])), newest = chat.items.at(-1)?.id ?? 0
  return { items: [...chat.items.map(item => changed.get(item.id) ?? item), ...items.filter(item => item.id > newest)], more: chat.more, board }
}

function announce(conversations: Listing[]) {
  if (!document.hidden || !('Notification' in window) || Notification.permission !== 'granted') return
  for (const { id, title } of conversations.filter(each => each.state === 'waiting')) {
    if (state.conversations.some(old => old.id === id && old.state === 'waiting')) continue
    new Notification('Orkas needs your answer', { body: title, tag: id }).onclick = () => { focus(); location.hash = id }
  }
}

export function trim() {
  const { live } = state
  if (live.items.length > 2 * keptItems) update({ live: { ...live, items: live.items.slice(-keptItems), more: true } })
}

export async function loadOlder() {
  const { id, moment } = state, before = shown().items[0]?.id ?? 0
  const page = await get<Page>(here(), { ...moment, before }), chat = shown()
  if (id !== state.id || moment !== state.moment || chat.items[0]?.id !== before) return
  update({ [moment ? 'past' : 'live']: { ...chat, items: [...page.items ?? [], ...chat.items], more: page.more ?? false } })
}

let travelling = false

/** Shows a moment, or the present. One request is out at a time, however fast the slider moves. */
export function travel(moment?: Moment) {
  update({ moment, past: moment && state.past })
  if (!moment || travelling) return
  travelling = true
  attempt(get<Page>(here(), { ...moment }).finally(() => { travelling = false }).then(page => {
    if (state.moment) update({ past: merge(noChat, page) })
    if (state.moment !== moment) travel(state.moment)
  }))
}

/** Opens the conversation that the address names. A new one gets its id at once, so that its stream is open before its first word. */
export function route() {
  const letters = 'abcdefghijklmnopqrstuvwxyz234567'
  const id = /^#([a-z2-7]{12})$/.exec(location.hash)?.[1] ?? Array.from(crypto.getRandomValues(new Uint8Array(12)), byte => letters[byte % 32]).join('')
  history.replaceState(null, '', '#' + id)
  const { model = '', budget } = choicesFor(id)
  update({ id, live: noChat, drafts: [], moment: undefined, past: undefined, changesTurn: 0, drawer: false, overlay: undefined, model, budget })
  connect()
}
