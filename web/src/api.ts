import type { Frame } from './types'

// Only the answer to a sign-in link has the secret. Storage is scoped to this port, and shares it with other tabs.
const handed = document.querySelector<HTMLMetaElement>('meta[name=orkas-secret]')
if (handed?.content) localStorage.setItem('secret', handed.content)
handed?.remove()
history.replaceState(null, '', '/' + location.hash)

/** A paired phone is refused all but following, sending, approving and stopping, so the page offers it no more. */
export const onPhone = !!document.querySelector('meta[name=orkas-phone]')

export class SignedOut extends Error {}

export async function request(path: string, init: RequestInit & { headers?: Record<string, string> } = {}): Promise<Response> {
  const response = await fetch('/api/' + path, { ...init, headers: { ...init.headers, 'Orkas-Secret': localStorage.getItem('secret') ?? '' } })
  if (response.ok) return response
  const { error } = await response.json() as { error: string }
  throw response.status === 401 ? new SignedOut(error) : new Error(error)
}

export const withQuery = (path: string, query: Record<string, string | number>) =>
  path + '?' + new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)])).toString()

export async function get<Answer>(path: string, query: Record<string, string | number> = {}): Promise<Answer> {
  return await (await request(withQuery(path, query))).json() as Answer
}

export async function send<Answer>(method: 'POST' | 'PUT' | 'DELETE', path: string, body: object = {}): Promise<Answer> {
  return await (await request(path, { method, body: body instanceof Blob ? body : JSON.stringify(body) })).json() as Answer
}

export async function download(path: string, name: string) {
  const href = URL.createObjectURL(await (await request(path)).blob())
  Object.assign(document.createElement('a'), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

/** Reads server-sent events with fetch, since EventSource cannot send the secret. */
export async function stream(conversation: string, after: number, signal: AbortSignal, take: (frame: Frame) => void) {
  const response = await request(withQuery('stream', { conversation, after }), { signal })
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader()
  for (let rest = '', read = await reader.read(); !read.done && !signal.aborted; read = await reader.read()) {
    const lines = read.value.split('\n')
    lines[0] = rest + lines[0]
    rest = lines.pop()!
    for (const line of lines) if (line.startsWith('data: ')) take(JSON.parse(line.slice(6)) as Frame)
  }
}

export const reason = (error: unknown) =>
  error instanceof TypeError ? 'Orkas does not answer: check that it is still running in its terminal.' : error instanceof Error ? error.message : String(error)
