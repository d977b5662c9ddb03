import {
  ChartColumn, Check, ChevronRight, Circle, CircleAlert, CircleCheck, CircleHelp, CircleMinus, CodeXml, Compass, Copy, GraduationCap,
  LoaderCircle, PenLine, ScanEye, Telescope, X, type IconNode,
} from 'lucide'
import { h, type ComponentChildren } from 'preact'
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { reason } from './api'
import { agentName, tint } from './format'
import { attempt, update } from './store'

export const Icon = ({ of }: { of: IconNode }) =>
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">{of.map(([tag, attributes]) => h(tag, attributes))}</svg>

export const IconButton = ({ icon, label, onClick, pressed, kind = '' }: { icon: IconNode; label: string; onClick: () => void; pressed?: boolean; kind?: string }) =>
  <button type="button" class={'icon-button ' + kind} aria-label={label} title={label} aria-pressed={pressed} onClick={onClick}><Icon of={icon} /></button>

const emblems = new Map(Object.entries({ commander: Compass, coder: CodeXml, reviewer: ScanEye, researcher: Telescope, analyst: ChartColumn, writer: PenLine, tutor: GraduationCap }))

export const Avatar = ({ name }: { name: string }) =>
  <span class="avatar" style={tint(name)} aria-hidden="true">{emblems.has(name) ? <Icon of={emblems.get(name)!} /> : [...agentName(name)][0]?.toUpperCase()}</span>

const statuses: Record<string, [IconNode, string]> = {
  pending: [Circle, 'Pending'], in_progress: [LoaderCircle, 'Working'], blocked: [CircleHelp, 'Needs you'],
  done: [CircleCheck, 'Done'], failed: [CircleAlert, 'Failed'], skipped: [CircleMinus, 'Skipped'],
}

export function Status({ of }: { of: string }) {
  const [icon, label] = statuses[of] ?? [Circle, of]
  return <span class={'status ' + of} role="img" aria-label={label} title={label}><Icon of={icon} /></span>
}

export function CopyButton({ text }: { text: string }) {
  const [copied, setCopied] = useState(false)
  const copy = () => attempt(navigator.clipboard.writeText(text).then(() => { setCopied(true); setTimeout(() => setCopied(false), 1500) }))
  return <IconButton icon={copied ? Check : Copy} label={copied ? 'Copied' : 'Copy'} onClick={copy} />
}

/** Its children are drawn only while it is open. */
export function Fold({ summary, children, kind = '', open: opened = false }: { summary: ComponentChildren; children: ComponentChildren; kind?: string; open?: boolean }) {
  const [open, setOpen] = useState(opened)
  return <details class={'fold ' + kind} open={open} onToggle={event => setOpen(event.currentTarget.open)}>
    <summary><Icon of={ChevronRight} />{summary}</summary>
    {open && children}
  </details>
}

export const closeOverlay = () => update({ overlay: undefined })

export function Dialog({ title, kind = '', children }: { title: string; kind?: string; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null
    dialog.current?.showModal()
    return () => queueMicrotask(() => { if (document.activeElement === document.body) opener?.focus() })
  }, [])
  return <dialog ref={dialog} class={kind} aria-label={title} onClose={closeOverlay} onMouseDown={event => { if (event.target === dialog.current) closeOverlay() }}>
    <div class="sheet">
      <div class="sheet-head"><h2>{title}</h2><IconButton icon={X} label="Close" onClick={closeOverlay} /></div>
      {children}
    </div>
  </dialog>
}

export const Problem = ({ text }: { text?: string }) => text ? <p class="problem" role="alert">{text}</p> : null

/** Runs one thing at a time for a form, and keeps why the last one failed. */
export function useWork() {
  const [{ busy, problem }, set] = useState({ busy: false, problem: '' })
  const run = (work: () => Promise<unknown>) => {
    if (busy) return
    set({ busy: true, problem: '' })
    work().then(() => set({ busy: false, problem: '' }), (error: unknown) => set({ busy: false, problem: reason(error) }))
  }
  const submit = (work: (form: Record<string, string>) => Promise<unknown>) => (event: SubmitEvent) => {
    event.preventDefault()
    run(() => work(Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement)) as Record<string, string>))
  }
  return { busy, problem, run, submit }
}

/** Loads something whenever inputs change. An answer that has been overtaken is dropped. */
export function useLoaded<Value>(load: () => Promise<Value>, inputs: unknown[]) {
  const [result, set] = useState<{ value?: Value; problem?: string }>({})
  useEffect(() => {
    let current = true
    load().then(value => current && set({ value }), (error: unknown) => current && set({ problem: reason(error) }))
    return () => { current = false }
  }, inputs)
  return result
}

/** Safari ends a composition before the Enter that ends it, which only keyCode then gives away. */
export const composing = (event: KeyboardEvent) => event.isComposing || event.keyCode === 229
