import { Ellipsis, FileDiff, FolderOpen, History, Menu, Users, X } from 'lucide'
import { useEffect } from 'preact/hooks'
import { togglePanel, toggleTravel } from './actions'
import { onPhone } from './api'
import { TeamBoard } from './board'
import { Changes } from './changes'
import { Chat } from './chat'
import { Composer } from './composer'
import { baseName } from './format'
import { Overlays } from './overlays'
import { FirstRun } from './setup'
import { Sidebar } from './sidebar'
import { attempt, command, listing, update, useStore } from './store'
import { TravelBar } from './travel'
import { Avatar, Icon, IconButton } from './widgets'

const toastMs = 12_000

export function App() {
  const { settings, signedOut, id, drawer, fault } = useStore('settings', 'signedOut', 'id', 'drawer', 'fault')
  if (signedOut) return <main class="alone"><div class="welcome"><h1>Sign in again</h1><p>{signedOut}</p></div></main>
  if (!settings) return null
  return <>
    <header>
      {settings.banner && <p class="banner">{settings.banner}</p>}
      {(fault ?? settings.problem) && <p class="banner fault" role="alert">{fault ?? settings.problem}</p>}
    </header>
    {!settings.model && !settings.problem ? <FirstRun settings={settings} /> : <div class="app">
      <Sidebar />
      {drawer && <div class="scrim" onClick={() => update({ drawer: false })} />}
      <Conversation key={id} />
      <Overlays />
    </div>}
    <Toast />
  </>
}

function Conversation() {
  const { live: { board }, moment, panel, conversations } = useStore('live', 'moment', 'panel', 'conversations')
  const begun = !!board?.head, title = board?.title || listing()?.title || 'New conversation', waiting = conversations.filter(each => each.state === 'waiting').length
  useEffect(() => { document.title = `${waiting ? `(${waiting}) ` : ''}${title} · Orkas` }, [title, waiting])
  return <>
    <main class={board && !begun ? 'fresh' : ''}>
      <div class="bar">
        <IconButton icon={Menu} label="Show conversations" kind="narrow" onClick={() => update({ drawer: true })} />
        <h1 class="clip">{title}</h1>
        <span class="muted grow clip"><span class="roomy" title={board?.workspace}>{baseName(board?.workspace ?? '')}</span></span>
        {begun && <>
          <button class="quiet" aria-label="Team" aria-pressed={panel === 'team'} onClick={() => togglePanel('team')}><Icon of={Users} /><span class="roomy">Team</span></button>
          <button class="quiet" aria-label="Changes" aria-pressed={panel === 'changes'} onClick={() => togglePanel('changes')}><Icon of={FileDiff} /><span class="roomy">Changes</span></button>
          <IconButton icon={History} label="Time travel" pressed={!!moment} onClick={toggleTravel} />
          {!onPhone && <IconButton icon={Ellipsis} label="More" onClick={() => update({ overlay: { kind: 'menu' } })} />}
        </>}
      </div>
      {board && !begun ? <Greeting /> : <Chat />}
      <div class="dock">
        {!moment && listing()?.state === 'interrupted' && <div class="card open row" role="status">
          <span class="grow">{board?.spent ? 'This turn has spent its budget. Set a larger one below to carry on.' : `This turn is paused${board?.interruption ? `: ${board.interruption}` : ''}.`}</span>
          <button class="primary" onClick={() => attempt(command('resume'))}>Carry on</button><button onClick={() => attempt(command('stop'))}>End it</button>
        </div>}
        {moment && <TravelBar moment={moment} />}
        <div hidden={!!moment}><Composer /></div>
      </div>
    </main>
    {begun && panel && <aside class="panel" aria-label={panel === 'team' ? 'Team board' : 'Changes'}>
      <div class="bar"><h2 class="grow">{panel === 'team' ? 'Team board' : 'Changes'}</h2><IconButton icon={X} label="Close the panel" onClick={() => togglePanel(undefined)} /></div>
      <div class="panel-body" tabIndex={0}>{panel === 'team' ? <TeamBoard /> : <Changes />}</div>
    </aside>}
  </>
}

function Greeting() {
  const { workspace, settings } = useStore('workspace', 'settings')
  return <div class="greeting">
    <div class="faces">{['commander', ...settings?.agents?.slice(0, 6).map(agent => agent.name) ?? []].map(name => <span title={name}><Avatar name={name} /></span>)}</div>
    <h2>What should the team work on?</h2>
    <button class="quiet" title={workspace} disabled={onPhone} onClick={() => update({ overlay: { kind: 'workspace' } })}><Icon of={FolderOpen} /><span class="clip">in {baseName(workspace)}</span></button>
  </div>
}

function Toast() {
  const { toast } = useStore('toast'), dismiss = () => update({ toast: undefined })
  useEffect(() => {
    const timer = setTimeout(dismiss, toastMs)
    return () => clearTimeout(timer)
  }, [toast])
  return toast ? <div class="toast" role="alert"><span class="plain">{toast}</span><IconButton icon={X} label="Dismiss" onClick={dismiss} /></div> : null
}
