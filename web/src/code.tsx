import type { RootContent } from 'hast'
import { common, createLowlight } from 'lowlight'
import type { ComponentChildren } from 'preact'
import { useMemo } from 'preact/hooks'
import { CopyButton } from './widgets'

const maxHighlighted = 40_000, maxDiffLines = 3000
const lowlight = createLowlight(common)

const nodes = (tree: RootContent[]): ComponentChildren => tree.map(node =>
  node.type === 'element' ? <span class={(node.properties.className as string[]).join(' ')}>{nodes(node.children)}</span> : node.type === 'text' && node.value)

export function Code({ text, language = '' }: { text: string; language?: string }) {
  const content = useMemo(() =>
    text.length <= maxHighlighted && lowlight.registered(language) ? nodes(lowlight.highlight(language, text).children) : text, [text, language])
  return <div class="code">
    <div class="code-head"><span>{language}</span><CopyButton text={text} /></div>
    <pre tabIndex={0}><code>{content}</code></pre>
  </div>
}

/** Draws the lines of a unified diff's hunks. */
export function Diff({ lines }: { lines: string[] }) {
  const kinds: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' }
  return <pre class="diff" tabIndex={0}><code>
    {lines.slice(0, maxDiffLines).map(line => <span class={kinds[line.charAt(0)]}>{line + '\n'}</span>)}
    {lines.length > maxDiffLines && <span class="hunk">and {lines.length - maxDiffLines} more lines</span>}
  </code></pre>
}
