import { FolderOpen, Plus, Search, Settings, SquarePen, X } from 'lucide'
import { newConversation } from './actions'
import { onPhone } from './api'
import { baseName } from './format'
import { update, useStore } from './store'
import type { Listing } from './types'
import { Fold, Icon, IconButton, Status } from './widgets'

/** Of each workspace's conversations, so many are listed before the rest are folded. */
const recent = 20

export function Sidebar() {
  const { conversations, id, drawer } = useStore('conversations', 'id', 'drawer')
  const rows = (some: Listing[]) => some.map(each => <a key={each.id} href={'#' + each.id} class="entry" aria-current={each.id === id ? 'page' : undefined} onClick={() => update({ drawer: false })}>
    <span class="grow clip" title={each.title}>{each.title}</span><Mark of={each} open={each.id === id} />
  </a>)
  return <nav class={'sidebar' + (drawer ? ' open' : '')} aria-label="Conversations">
    <div class="brand"><img src="/assets/icon.svg" alt="" /><b class="grow">Orkas</b><IconButton icon={X} label="Hide conversations" kind="narrow" onClick={() => update({ drawer: false })} /></div>
    <button class="entry" onClick={() => newConversation()}><Icon of={SquarePen} />New conversation</button>
    <button class="entry" onClick={() => update({ overlay: { kind: 'palette' } })}><Icon of={Search} /><span class="grow">Search</span><kbd>{navigator.userAgent.includes('Mac') ? '⌘K' : 'Ctrl K'}</kbd></button>
    <div class="groups">{[...new Set(conversations.map(each => each.workspace))].map(workspace => {
      const own = conversations.filter(each => each.workspace === workspace)
      return <div key={workspace}>
        <div class="group"><span class="grow clip" title={workspace}>{baseName(workspace) || 'From other devices'}</span>
          {workspace && <IconButton icon={Plus} label={`New conversation in ${baseName(workspace)}`} onClick={() => newConversation(workspace)} />}</div>
        {rows(own.slice(0, recent))}
        {own.length > recent && <Fold summary={`${own.length - recent} older`}>{rows(own.slice(recent))}</Fold>}
      </div>
    })}</div>
    {!onPhone && <>
      <button class="entry" onClick={() => update({ overlay: { kind: 'workspace' } })}><Icon of={FolderOpen} />Open a workspace</button>
      <button class="entry" onClick={() => update({ overlay: { kind: 'settings' } })}><Icon of={Settings} />Settings</button>
    </>}
  </nav>
}

function Mark({ of, open }: { of: Listing; open: boolean }) {
  if (of.state === 'running') return <Status of="in_progress" />
  if (of.state === 'waiting') return <Status of="blocked" />
  if (of.state === 'interrupted') return <span class="badge">Paused</span>
  return of.unread && !open ? <span class="dot" role="img" aria-label="Unread" /> : null
}
