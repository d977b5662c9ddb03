import { ArrowDown } from 'lucide'
import type { ComponentChildren } from 'preact'
import { memo } from 'preact/compat'
import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { ChatItem, DraftBubble, voice } from './items'
import { loadOlder, trim } from './live'
import { useSought } from './sought'
import { attempt, listing, shown, useStore } from './store'
import type { Item } from './types'
import { IconButton, Problem, Status } from './widgets'

/** Within nearEnd pixels of the end the chat follows what is new, and within nearTop of the top it loads what is older. */
const nearEnd = 40, nearTop = 800

export function Chat() {
  useStore('live', 'past', 'moment')
  const { items, more } = shown(), sought = useSought()
  const scroller = useRef<HTMLDivElement>(null), column = useRef<HTMLDivElement>(null)
  const place = useRef({ following: true, top: 0, height: 0, first: 0, loading: false }).current
  const [away, setAway] = useState(false)
  const toEnd = () => {
    const box = scroller.current!
    place.following = true
    box.scrollTop = box.scrollHeight
    place.top = box.scrollTop
  }
  const older = () => {
    if (!more || place.loading) return
    place.loading = true
    attempt(loadOlder().finally(() => { place.loading = false }))
  }
  const scrolled = () => {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current!
    place.following = scrollHeight - scrollTop - clientHeight < nearEnd || place.following && scrollTop >= place.top
    place.top = scrollTop
    setAway(!place.following)
    if (scrollTop < nearTop && !place.following) older()
  }
  place.height = scroller.current?.scrollHeight ?? 0
  useLayoutEffect(() => {
    const box = scroller.current!, first = items[0]?.id ?? 0
    if (place.following) {
      toEnd()
      trim()
    } else if (first < place.first) {
      box.scrollTop = place.top += box.scrollHeight - place.height
    }
    place.first = first
  }, [items])
  // Older messages are loaded until the one that a search found is there.
  useLayoutEffect(() => {
    if (!sought || sought.shown || !items.length) return
    place.following = false
    if (more && items[0]!.id > sought.seq) return attempt(loadOlder())
    sought.shown = true
    column.current!.querySelector('.sought + *')?.scrollIntoView({ block: 'start' })
    scrolled()
  }, [items, sought])
  useEffect(() => {
    const observer = new ResizeObserver(() => { if (place.following) toEnd() })
    observer.observe(column.current!)
    observer.observe(scroller.current!)
    addEventListener('orkas-sent', toEnd)
    return () => { observer.disconnect(); removeEventListener('orkas-sent', toEnd) }
  }, [])
  // What the user unfolds stays where it is.
  const clicked = (event: MouseEvent) => { if ((event.target as Element).closest('summary') && listing()?.state !== 'running') place.following = false }
  return <div class="chat">
    <div class="scroller" ref={scroller} onScroll={scrolled} onClick={clicked} tabIndex={0} role="region" aria-label="Messages">
      <div class="column" ref={column}>
        {more && <button class="older" onClick={() => { place.following = false; older() }}>Show earlier messages</button>}
        <Items items={items} marked={sought && items.findLast(item => item.id <= sought.seq)} />
        <Drafts after={items.at(-1)} />
      </div>
    </div>
    {away && <IconButton icon={ArrowDown} label="Go to the latest" kind="to-end" onClick={toEnd} />}
  </div>
}

const Items = memo(({ items, marked }: { items: Item[]; marked?: Item }) => <>{items.map((item, i) =>
  <Contained key={item.id}>
    {item === marked && <span class="sought" hidden />}<ChatItem item={item} continued={follows(item, items[i - 1])} />
  </Contained>)}</>)

/** Keeps what cannot be drawn from taking the page with it. */
function Contained({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary() as [unknown, unknown]
  return error ? <Problem text="This message cannot be shown. Export the conversation to read it." /> : <>{children}</>
}

const follows = (item: Partial<Item>, before?: Item) => before?.kind === 'work' && voice(before) === voice(item)

function Drafts({ after }: { after?: Item }) {
  const { drafts, moment, live } = useStore('drafts', 'moment', 'live', 'conversations')
  if (moment) return null
  const visible = drafts.filter(draft => draft.from !== '_worker'), running = listing()?.state === 'running'
  const working = new Set(live.board?.spans?.filter(span => !span.end).map(span => span.agent.replace('_worker', 'a worker')))
  const latest = after?.kind === 'ask' && after.status === 'pending' ? 'An answer is needed' : after?.to === 'user' ? after.text?.slice(0, 500) : ''
  return <>
    {visible.map((draft, i) => <Contained key={draft.task}><DraftBubble draft={draft} continued={i === 0 && follows(draft, after)} /></Contained>)}
    {running && <p class="working"><Status of="in_progress" />{working.size ? `${[...working].join(', ')} at work` : 'Working'}</p>}
    <p class="unseen" role="status">{latest}</p>
  </>
}
