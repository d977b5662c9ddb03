import { useEffect, useState } from 'preact/hooks'
import { agentName, duration, tint } from './format'
import type { Span, Task } from './types'
import { Status } from './widgets'

const nodeHeight = 46, rowHeight = 70, minNodeWidth = 112

/** Draws each step in the row below the last of those that it waits for. */
export function PlanGraph({ steps }: { steps: Task[] }) {
  const byNumber = new Map(steps.map(step => [step.step, step])), depths = new Map<Task, number>()
  const before = (step: Task) => (step.wait_for ?? []).flatMap(n => byNumber.get(n) ?? [])
  const depth = (step: Task): number => {
    if (!depths.has(step)) depths.set(step, 0).set(step, Math.max(-1, ...before(step).map(depth)) + 1)
    return depths.get(step)!
  }
  const rows: Task[][] = []
  for (const step of steps) (rows[depth(step)] ??= []).push(step)
  const widest = Math.max(...rows.flatMap(row => row.length)), height = (rows.length - 1) * rowHeight + nodeHeight
  const x = (step: Task) => (rows[depth(step)]!.indexOf(step) + 0.5) / rows[depth(step)]!.length * 100, y = (step: Task) => depth(step) * rowHeight
  return <div class="graph" tabIndex={0} role="group" aria-label="The plan's steps"><div style={{ height: `${height}px`, minWidth: `${widest * minNodeWidth}px` }}>
    <svg viewBox={`0 0 100 ${height}`} preserveAspectRatio="none" aria-hidden="true">{steps.flatMap(step => before(step).map(earlier => {
      const from = y(earlier) + nodeHeight, middle = (from + y(step)) / 2
      return <path class={earlier.status} d={`M${x(earlier)} ${from}C${x(earlier)} ${middle} ${x(step)} ${middle} ${x(step)} ${y(step)}`} />
    }))}</svg>
    {steps.map(step => <div class={'node ' + step.status} title={step.title}
      style={{ ...tint(step.assignee), left: `${x(step)}%`, top: `${y(step)}px`, height: `${nodeHeight}px`, width: `calc(${100 / Math.max(rows[depth(step)]!.length, 1.6)}% - 8px)` }}>
      <Status of={step.status} />
      <div><b class="clip">{step.title}</b><span class="clip">{step.assignee}</span></div>
      <span class="unseen">Step {step.step}{step.wait_for && `, after ${step.wait_for.join(' and ')}`}</span>
    </div>)}
  </div></div>
}

export function Timeline({ spans, until, ticking }: { spans: Span[]; until: string; ticking: boolean }) {
  const [, tick] = useState(0)
  useEffect(() => {
    const timer = ticking ? setInterval(() => tick(Date.now()), 500) : undefined
    return () => clearInterval(timer)
  }, [ticking])
  const now = ticking ? Date.now() : Date.parse(until), endOf = (span: Span) => span.end ? Date.parse(span.end) : now
  const start = Date.parse(spans[0]!.start), length = Math.max(...spans.map(endOf), start + 1) - start, share = (ms: number) => `${ms / length * 100}%`
  return <div class="timeline">
    {[...new Set(spans.map(span => span.task))].map(task => {
      const own = spans.filter(span => span.task === task), agent = own[0]!.agent
      const worked = duration(own.reduce((sum, span) => sum + endOf(span) - Date.parse(span.start), 0))
      return <>
        <span class="clip">{agentName(agent)}{task > 0 && ` #${task}`}</span>
        <div class="lane" style={tint(agent)} role="img" aria-label={`At work for ${worked}`} title={worked}>
          {own.map(span => <i style={{ left: share(Date.parse(span.start) - start), width: share(endOf(span) - Date.parse(span.start)) }} />)}
        </div>
      </>
    })}
    <span /><div class="row muted"><span class="grow">0 s</span>{duration(length)}</div>
  </div>
}
