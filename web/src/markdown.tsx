// Markdown becomes nodes, never HTML: tags stay text, and an image is a link.
import { decodeHTMLStrict } from 'entities/decode'
import { Lexer, type MarkedToken, type Token } from 'marked'
import { createContext, h, type ComponentChildren } from 'preact'
import { memo } from 'preact/compat'
import { useContext } from 'preact/hooks'
import { preview } from './actions'
import { Code } from './code'

/** Longer text is shown as it is. */
const maxLength = 200_000

/** The file that is being shown, if any. Its links are relative to its folder. */
export const LinkBase = createContext('')

/** A line, with a column or a last line, as in a.go:3:7. */
const position = /:\d+([:-]\d+)?$/

/** What parts the file from the place in a link to the knowledge base. */
export const citedAt = '#at='

export const unescaped = (text: string) => text.replace(/(%[\da-f]{2})+/gi, decoded)

function decoded(escapes: string) {
  try {
    return decodeURIComponent(escapes)
  } catch {
    return escapes
  }
}

function FileLink({ href, children }: { href: string; children: ComponentChildren }) {
  const base = useContext(LinkBase), path = unescaped(href.replace(/#.*/, '').replace(position, ''))
  const folder = path.startsWith('/') ? '' : base.slice(0, Math.max(base.lastIndexOf('/'), base.lastIndexOf('\\')) + 1)
  return <button type="button" class="link" title={href} onClick={() => preview(folder + path.replace(/^\.\//, ''))}>{children}</button>
}

function link(href: string, label: ComponentChildren) {
  if (/^(https?:\/\/|mailto:)/i.test(href)) return <a href={href} title={href} target="_blank" rel="noopener noreferrer">{label}</a>
  if (href.indexOf(citedAt) > 0) return <button type="button" class="link" title={unescaped(href)} onClick={() => preview(href)}>{label}</button>
  if (/^([a-z][\w+-]*:|\/\/|#|$)/i.test(href)) return label
  return <FileLink href={href}>{label}</FileLink>
}

const all = (tokens: Token[]): ComponentChildren => tokens.map(token => one(token as MarkedToken))

function one(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case 'space': case 'def': return null
    case 'paragraph': return <p dir="auto">{all(token.tokens)}</p>
    case 'heading': return <p class={`heading depth-${token.depth}`} role="heading" aria-level={2}>{all(token.tokens)}</p>
    case 'code': return <Code text={token.text} language={token.lang?.split(/\s/)[0]} />
    case 'blockquote': case 'strong': case 'em': case 'del': return h(token.type, null, all(token.tokens))
    case 'hr': case 'br': return h(token.type, null)
    case 'codespan': return <code>{token.text}</code>
    case 'checkbox': return token.checked ? '☑ ' : '☐ '
    case 'link': return link(decodeHTMLStrict(token.href), all(token.tokens))
    case 'image': return link(decodeHTMLStrict(token.href), `Image: ${token.text || token.href}`)
    case 'escape': return token.text
    case 'text': return token.tokens ? all(token.tokens) : decodeHTMLStrict(token.text)
    case 'html': return token.block ? <p class="plain">{token.raw.trimEnd()}</p> : /^<br ?\/?>$/i.test(token.raw) ? <br /> : token.raw
    case 'list': {
      const items = token.items.map(item => <li class={item.task ? 'task' : undefined}>{all(item.tokens)}</li>)
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>
    }
    case 'table': return <div class="table" tabIndex={0}><table>
      <thead><tr>{token.header.map(cell => <th class={cell.align ?? ''}>{all(cell.tokens)}</th>)}</tr></thead>
      <tbody>{token.rows.map(row => <tr>{row.map(cell => <td class={cell.align ?? ''}>{all(cell.tokens)}</td>)}</tr>)}</tbody>
    </table></div>
    default: return token.raw
  }
}

// While a reply streams, only its last block is drawn again.
const Block = memo(({ token }: { token: Token }) => <>{one(token as MarkedToken)}</>, (was, now) => was.token.raw === now.token.raw)

function lex(text: string): Token[] | undefined {
  try {
    // Nesting this deep is no prose, and takes quadratic time.
    return text.length > maxLength || /(?:[>[(] ?){100}|[*_]{200}/.test(text) ? undefined : Lexer.lex(text, { gfm: true, breaks: true })
  } catch {
    return undefined
  }
}

export const Markdown = memo(({ text }: { text: string }) =>
  <div class="markdown">{lex(text)?.map(token => <Block token={token} />) ?? <p class="plain">{text}</p>}</div>)
