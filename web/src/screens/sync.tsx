import { RefreshCw, Trash2 } from 'lucide'
import { useState } from 'preact/hooks'
import { get, send } from '../api'
import { loadSettings } from '../store'
import { CopyButton, Fold, Icon, IconButton, Problem, useWork } from '../widgets'
import { usePolled } from './polled'

interface Device { id: string; name: string; this: boolean; removed: boolean; wrote?: string }
interface Status {
  paired: boolean; hub?: string; live: boolean; synced?: string; problem?: string
  devices?: Device[]; notices?: { time: string; text: string }[]
}
interface Invitation { code: string; expires: string }

const when = (time?: string) => time ? new Date(time).toLocaleString() : 'never'

export function Sync() {
  const { value: status, problem, refresh } = usePolled(() => get<Status>('sync')), [parting, setParting] = useState<string[]>([])
  if (!status) return <Problem text={problem} />
  const inGroup = status.devices?.some(device => device.this && !device.removed)
  return <>
    <p class="muted">Conversations, agents, skills and memory stay the same on your devices, through a hub that cannot read them. Keys, settings and permissions stay here.</p>
    {status.paired ? <Group status={status} refresh={refresh} left={setParting} /> : parting.map(text => <Problem text={text} />)}
    {!inGroup && <>
      <Pairing title="Join your other devices" label="Invitation" hint="From Invite a device, on one that syncs" verb="Join" path="join" done={refresh} />
      <Pairing title="Or start with this one" label="Hub's URL" hint="As orkas hub printed it" verb="Start syncing" path="init" done={refresh} />
    </>}
  </>
}

function Pairing({ title, label, hint, verb, path, done }: { title: string; label: string; hint: string; verb: string; path: string; done: () => void }) {
  const work = useWork()
  return <form class="stack" aria-label={title} onSubmit={work.submit(form => send('POST', 'sync/' + path, form).finally(done))}>
    <h3>{title}</h3>
    <label>{label}<input name="way" type="password" autocomplete="off" placeholder={hint} required /></label>
    <label>This device's name<input name="name" placeholder="Its host name" /></label>
    <Problem text={work.problem} />
    <div class="row end"><button class="primary" disabled={work.busy}>{verb}</button></div>
  </form>
}

function Group({ status: { hub, live, synced, problem, devices = [], notices = [] }, refresh, left }: { status: Status; refresh: () => void; left: (notices: string[]) => void }) {
  const work = useWork(), [invitation, setInvitation] = useState<Invitation>()
  const act = (request: () => Promise<unknown>, question?: string) => {
    if (!question || confirm(question)) work.run(() => request().finally(refresh))
  }
  const remove = ({ id, name }: Device) =>
    act(() => send('DELETE', 'sync/devices', { id }), `Remove ${name}? It keeps what it has, and cannot read what follows.`)
  const leave = () =>
    act(() => send<{ notices?: string[] }>('POST', 'sync/leave').then(({ notices = [] }) => left(notices)), 'Stop syncing this device? It keeps what it has.')
  const refill = () => act(() => send('POST', 'sync/refill'), "Replace the hub's data with the devices' own?")
  return <>
    <div class="row">
      <div class="grow"><b>{hub}</b><p class="muted" role="status">{work.busy ? 'Working…' : `Last synced: ${when(synced)}`}</p></div>
      <button disabled={work.busy} onClick={() => act(() => send('POST', 'sync/now'))}><Icon of={RefreshCw} />Sync now</button>
    </div>
    <label class="inline">
      <input type="checkbox" role="switch" checked={live} onChange={() => act(() => send('PUT', 'sync/live', { live: !live }).then(loadSettings))} />Sync whenever something changes
    </label>
    <Problem text={work.problem || problem} />
    <h3>Devices</h3>
    <ul class="list">{devices.map(device => <li key={device.id}>
      <div class="grow">
        <b>{device.name}</b> {device.this && <span class="badge">This device</span>} {device.removed && <span class="badge">Removed</span>}
        <p class="muted">{device.id.slice(0, 8)}, last wrote {when(device.wrote)}</p>
      </div>
      {!device.this && !device.removed && <IconButton icon={Trash2} label={`Remove ${device.name}`} onClick={() => remove(device)} />}
    </li>)}</ul>
    {invitation && <>
      <div class="row"><input class="grow" readOnly aria-label="Invitation" value={invitation.code} onFocus={event => event.currentTarget.select()} /><CopyButton text={invitation.code} /></div>
      <p class="muted">It works once, until {when(invitation.expires)}, and holds the hub's password. Give it to your other device and to nobody else.</p>
    </>}
    <div class="row">
      <button class="primary" onClick={() => act(() => send<Invitation>('POST', 'sync/invite').then(setInvitation))}>Invite a device</button>
      <button onClick={refill}>Refill the hub</button>
      <button onClick={leave}>Leave</button>
    </div>
    {notices.length > 0 && <Fold summary="What sync has had to say" open>
      <ul class="list">{notices.toReversed().map(notice => <li key={notice.text}><div class="grow">{notice.text}<p class="muted">{when(notice.time)}</p></div></li>)}</ul>
    </Fold>}
  </>
}
