import { Check, MessageSquare, TextSearch } from 'lucide'
import type { ComponentChildren } from 'preact'
import { useEffect, useLayoutEffect, useState } from 'preact/hooks'
import { anywhere, newConversation, onConversation, views, type Choice } from './actions'
import { get, send } from './api'
import { Citation } from './citation'
import { baseName } from './format'
import { citedAt } from './markdown'
import { Preview } from './preview'
import { SettingsDialog } from './settings'
import { FolderInput, checkFolder } from './setup'
import { seek } from './sought'
import { command, here, keepChoice, state, useStore } from './store'
import { Dialog, Icon, Problem, closeOverlay, composing, useLoaded, useWork } from './widgets'

const maxChoices = 100, typingPauseMs = 200

/** What the server found for some words, to be offered below the choices that are at hand. */
interface Further { typed: string; choices: Choice[]; note?: string }

export function Overlays() {
  const { overlay, conversations, live: { board }, budget } = useStore('overlay', 'conversations', 'live', 'budget')
  switch (overlay?.kind) {
    case undefined: return null
    case 'settings': return <SettingsDialog />
    case 'file': return overlay.path.includes(citedAt) ? <Citation key={overlay.path} href={overlay.path} /> : <Preview key={overlay.path} path={overlay.path} />
    case 'model': return <ModelPicker />
    case 'menu': return <Dialog key="menu" title="This conversation" kind="menu">{onConversation.map((choice, i) =>
      <button class="entry" autofocus={i === 0} onClick={() => choose(choice)}><Icon of={choice.icon!} />{choice.label}</button>)}</Dialog>
    case 'palette': return <Picker title="Search conversations and commands" search={messages} choices={() => [...anywhere, ...board?.head ? [...views, ...onConversation] : [],
      ...conversations.map(each => ({ label: each.title, hint: baseName(each.workspace), icon: MessageSquare, run: () => { location.hash = each.id } }))]} />
    case 'rename': return <Prompt key="rename" title="Rename" verb="Rename" act={({ text }) => command('rename', { text })}>
      <input name="text" aria-label="Title" defaultValue={board?.title} required autofocus autocomplete="off" onFocus={event => event.currentTarget.select()} />
    </Prompt>
    case 'delete': return <Prompt key="delete" title="Delete this conversation?" verb="Delete" act={() => send('DELETE', here())}>
      <p>“{board?.title}” goes for good, with its attachments and the means to undo its changes. The files in its workspace stay.</p>
    </Prompt>
    case 'workspace': return <Prompt key="workspace" title="Open a workspace" verb="Open" act={async ({ folder }) => newConversation(await checkFolder(folder))}>
      <FolderInput label="The folder that the team works in" initial={state.workspace} autofocus />
    </Prompt>
    case 'budget': return <Prompt key="budget" title="Budget for each turn" verb="Set"
      act={({ usd, tokens }) => keepChoice({ budget: usd || tokens ? { usd: Number(usd), tokens: Number(tokens) } : undefined })}>
      <p class="muted">No model call starts once the team has spent it. Leave both empty for no limit.</p>
      <label>US dollars<input name="usd" type="number" min="0.0001" step="any" defaultValue={String(budget?.usd || '')} autofocus /></label>
      <label>Tokens<input name="tokens" type="number" min="1" defaultValue={String(budget?.tokens || '')} /></label>
    </Prompt>
  }
}

function choose(choice: Choice) {
  closeOverlay()
  choice.run()
}

function Prompt({ title, verb, act, children }: { title: string; verb: string; act: (form: Record<string, string>) => unknown; children: ComponentChildren }) {
  const work = useWork()
  return <Dialog title={title}><form class="stack" onSubmit={work.submit(async form => { await act(form); closeOverlay() })}>
    {children}
    <Problem text={work.problem} />
    <div class="row end"><button type="button" onClick={closeOverlay}>Cancel</button><button class={verb === 'Delete' ? 'danger' : 'primary'}>{verb}</button></div>
  </form></Dialog>
}

function ModelPicker() {
  const { value = [] } = useLoaded(() => get<string[]>('models'), []), current = state.model || state.settings?.model
  return <Picker title="Choose a model" choices={typed => [...new Set([current ?? '', ...value, ...typed.includes('/') ? [typed] : []])].filter(Boolean)
    .map(model => ({ label: model, icon: model === current ? Check : [], run: () => keepChoice({ model }) }))} />
}

async function messages(typed: string): Promise<Further> {
  const { hits = [], note } = await get<{ hits?: { conversation: string; seq: number; title: string; excerpt: string }[]; note?: string }>(
    'search', { q: typed, unfinished: typed.endsWith(' ') ? 0 : 1 })
  return { typed, note, choices: hits.map(hit => ({ label: hit.excerpt, hint: hit.title, icon: TextSearch, run: () => seek(hit.conversation, hit.seq) })) }
}

/** Searches once the typing has paused. */
function useFurther(typed: string, search?: (typed: string) => Promise<Further>) {
  const [paused, setPaused] = useState('')
  useEffect(() => {
    const timer = setTimeout(() => setPaused(typed), typingPauseMs)
    return () => clearTimeout(timer)
  }, [typed])
  const { value, problem } = useLoaded(async () => paused.trim() ? search?.(paused) : undefined, [paused])
  const further = value?.typed === typed ? value : undefined
  return { further, problem, searching: search && !!typed.trim() && !further && !problem }
}

function Picker({ title, choices, search }: { title: string; choices: (typed: string) => Choice[]; search?: (typed: string) => Promise<Further> }) {
  const [typed, setTyped] = useState(''), [picked, setPicked] = useState(0), words = typed.toLowerCase().split(/\s+/)
  const { further, problem, searching } = useFurther(typed, search)
  const atHand = choices(typed.trim()).filter(({ label, hint = '' }) => words.every(word => `${label} ${hint}`.toLowerCase().includes(word))).slice(0, maxChoices)
  const found = [...atHand, ...further?.choices ?? []]
  useLayoutEffect(() => { document.getElementById(`choice-${picked}`)?.scrollIntoView({ block: 'nearest' }) }, [picked])
  const key = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: found.length - 1 }[event.key], choice = found[picked]
    if (composing(event) || !choice) return
    if (step !== undefined) setPicked((picked + step) % found.length)
    else if (event.key === 'Enter') choose(choice)
    else return
    event.preventDefault()
  }
  return <Dialog title={title} kind="picker">
    <input autofocus role="combobox" aria-label={title} placeholder={title} aria-expanded aria-controls="choices" aria-activedescendant={found.length ? `choice-${picked}` : undefined}
      value={typed} onInput={event => { setTyped(event.currentTarget.value); setPicked(0) }} onKeyDown={key} />
    <ul class="options" id="choices" role="listbox" aria-label="Choices">{found.map((choice, i) =>
      <li role="option" id={`choice-${i}`} aria-selected={i === picked} onClick={() => choose(choice)}>
        <Icon of={choice.icon ?? []} /><span class="grow clip">{choice.label}</span><span class="muted clip hint">{choice.hint}</span>
      </li>)}
    </ul>
    {found.length === 0 && <p class="empty">{searching ? 'Searching…' : 'Nothing matches.'}</p>}
    {(problem ?? further?.note) && <p class="muted remark">{problem ?? further?.note}</p>}
  </Dialog>
}
