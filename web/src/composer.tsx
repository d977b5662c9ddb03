import { ArrowUp, ChevronDown, Gauge, Paperclip, Square, X } from 'lucide'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { request, send, withQuery } from './api'
import { baseName, count, dollars, tint } from './format'
import { attempt, command, here, listing, state, update, useStore } from './store'
import { Avatar, Icon, IconButton, Problem, composing, useWork } from './widgets'

const commander = { name: 'commander', description: 'Directs the team, and takes the floor back' }

export function Composer() {
  const { id, live: { board }, settings, model, budget } = useStore('id', 'live', 'settings', 'model', 'budget', 'conversations')
  const [text, setText] = useState(sessionStorage.getItem(id) ?? ''), [files, setFiles] = useState<string[]>([])
  const [caret, setCaret] = useState(0), [picked, setPicked] = useState(0), [uploads, setUploads] = useState(0)
  const input = useRef<HTMLTextAreaElement>(null), chooser = useRef<HTMLInputElement>(null), work = useWork()
  const now = listing()?.state, underWay = now === 'running' || now === 'waiting', floor = board?.floor ?? 'commander'

  const mention = /(?:^|\s)@([\p{L}\p{M}\d_-]*)$/u.exec(text.slice(Math.max(caret - 80, 0), caret))?.[1]
  const remote = settings?.remote ?? [], local = settings?.agents?.filter(agent => !remote.some(({ name }) => name === agent.name)) ?? []
  const offered = mention === undefined ? [] : [commander, ...local, ...remote].filter(agent => agent.name.startsWith(mention.toLowerCase()))
  const write = (next: string, at = 0) => { setText(next); setCaret(at); setPicked(0) }
  const complete = (name: string) => {
    const start = text.slice(0, caret - mention!.length) + name + ' '
    input.current!.value = start + text.slice(caret)
    input.current!.setSelectionRange(start.length, start.length)
    write(input.current!.value)
  }
  const attach = (list?: FileList | null) => {
    for (const file of list ?? []) {
      setUploads(n => n + 1)
      attempt(send<string>('POST', withQuery(here('/attachments'), { name: file.name }), file)
        .then(path => setFiles(had => [...had, path])).finally(() => setUploads(n => n - 1)))
    }
  }
  const forget = (paths: string[]) => setFiles(had => had.filter(path => !paths.includes(path)))
  // Nothing is sent until the file has gone, since agents can read all of a conversation's uploads.
  const detach = (path: string) => work.run(() => send('DELETE', here('/attachments'), { path }).then(() => forget([path])))
  const ready = (text.trim() !== '' || files.length > 0) && uploads === 0
  const submit = () => ready && work.run(async () => {
    if ('Notification' in window && Notification.permission === 'default') void Notification.requestPermission()
    write('')
    try {
      await command('send', { text: text.trim() ? text : 'See the attached files.', attachments: files, workspace: board?.head ? '' : state.workspace, ...underWay && { budget: undefined } })
    } catch (error) {
      setText(typed => text + typed)
      throw error
    }
    forget(files)
    dispatchEvent(new Event('orkas-sent'))
  })
  const key = (event: KeyboardEvent) => {
    if (composing(event)) return
    const step = { ArrowDown: 1, ArrowUp: offered.length - 1 }[event.key], choice = offered[picked]
    if (choice && step !== undefined) setPicked((picked + step) % offered.length)
    else if (choice && (event.key === 'Enter' || event.key === 'Tab')) complete(choice.name)
    else if (choice && event.key === 'Escape') setCaret(0)
    else if (event.key === 'Enter' && !event.shiftKey) submit()
    else return
    event.preventDefault()
  }
  useLayoutEffect(() => {
    const box = input.current!
    box.style.height = '0'
    box.style.height = `${box.scrollHeight}px`
    // A reload, or a look at another conversation, keeps what has been typed.
    if (text && text.length < 100_000) sessionStorage.setItem(id, text)
    else sessionStorage.removeItem(id)
  }, [text])
  useLayoutEffect(() => {
    if (matchMedia('(pointer: fine)').matches) input.current!.focus()
    const listening = new AbortController()
    const take = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes('Files')) return
      event.preventDefault()
      if (event.type === 'drop') attach(event.dataTransfer.files)
    }
    for (const type of ['dragover', 'drop'] as const) addEventListener(type, take, listening)
    return () => listening.abort()
  }, [])
  // Chips do not outlast the composer, so their files go with it.
  const unsent = useRef(files)
  unsent.current = work.busy ? [] : files
  useLayoutEffect(() => {
    const route = here('/attachments')
    const abandon = () => {
      for (const path of unsent.current) request(route, { method: 'DELETE', body: JSON.stringify({ path }), keepalive: true }).catch(() => { /* it is swept later */ })
      setFiles([])
    }
    addEventListener('pagehide', abandon)
    return () => { removeEventListener('pagehide', abandon); abandon() }
  }, [])

  return <div class="composer">
    {offered.length > 0 && <ul class="options mentions" id="mentions" role="listbox" aria-label="Agents">{offered.map((agent, i) =>
      <li role="option" id={`mention-${i}`} aria-selected={i === picked} onMouseDown={event => { event.preventDefault(); complete(agent.name) }}>
        <Avatar name={agent.name} /><b>{agent.name}</b><span class="muted clip">{agent.description}</span>
      </li>)}
    </ul>}
    <Problem text={work.problem} />
    {files.length + uploads > 0 && <div class="chips">
      {files.map(path => <span class="chip"><span>{baseName(path)}</span>
        <IconButton icon={X} label={`Remove ${baseName(path)}`} onClick={() => detach(path)} /></span>)}
      {uploads > 0 && <span class="chip">Attaching {count(uploads, 'file')}…</span>}
    </div>}
    <textarea ref={input} rows={1} dir="auto" value={text} aria-label="Message" aria-autocomplete="list"
      aria-controls={offered.length ? 'mentions' : undefined} aria-activedescendant={offered.length ? `mention-${picked}` : undefined}
      placeholder={now === 'running' ? 'Steer the team…' : now === 'waiting' ? 'Answer, or steer the team…' : `Message ${floor}, or @ an agent`}
      onInput={({ currentTarget: box }) => write(box.value, box.selectionStart)} onKeyDown={key} onBlur={() => setCaret(0)}
      onPaste={event => {
        // Office programs put a picture of the text on the clipboard beside it.
        if (!event.clipboardData?.files.length || event.clipboardData.types.includes('text/rtf')) return
        event.preventDefault()
        attach(event.clipboardData.files)
      }} />
    <div class="controls">
      <input ref={chooser} type="file" multiple hidden onChange={({ currentTarget: box }) => { attach(box.files); box.value = '' }} />
      <IconButton icon={Paperclip} label="Attach files" onClick={() => chooser.current!.click()} />
      <FloorChip name={floor} />
      <span class="grow" />
      <button class="quiet" title="Budget for each turn" onClick={() => update({ overlay: { kind: 'budget' } })}>
        <Icon of={Gauge} /><span class="unseen">Budget</span>{budget && (budget.usd ? dollars(budget.usd) : count(budget.tokens ?? 0, 'token'))}
      </button>
      <button class="quiet model" title="Model" onClick={() => update({ overlay: { kind: 'model' } })}>
        <span class="clip">{(model || settings?.model || 'Model').replace(/^.*?\//, '')}</span><Icon of={ChevronDown} />
      </button>
      {underWay && <IconButton icon={Square} label="Stop" kind="round stop" onClick={() => attempt(command('stop'))} />}
      <button class="icon-button round primary" aria-label={now === 'running' ? 'Steer' : 'Send'} disabled={!ready} onClick={submit}><Icon of={ArrowUp} /></button>
    </div>
  </div>
}

export const FloorChip = ({ name }: { name: string }) => <span class="tag floor" style={tint(name)}>{name}<span class="roomy"> has the floor</span></span>
