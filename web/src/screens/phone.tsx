import { QrCode, Trash2 } from 'lucide'
import { useEffect, useState } from 'preact/hooks'
import { get, send } from '../api'
import { clock } from '../format'
import { CopyButton, Icon, IconButton, Problem, useWork } from '../widgets'
import { usePolled } from './polled'

interface Phones { origin: string; fingerprint: string; devices: { id: string; name: string; paired: string; last_seen: string }[] }
interface Pairing { url: string; expires: string; size: number; path: string }

export function Phone() {
  const { value, problem, refresh } = usePolled(() => get<Phones>('phones')), [pairing, setPairing] = useState<Pairing>(), work = useWork()
  useEffect(() => setPairing(undefined), [value?.devices.at(-1)?.id])
  return <>
    <p class="muted">A paired phone can follow, send, approve and stop. The work stays on this machine, and so do the settings and keys.</p>
    <Problem text={work.problem || problem} />
    {value?.origin === '' && <p>To serve phones, start Orkas with <code>orkas ui --remote</code>.</p>}
    {pairing && Date.parse(pairing.expires) > Date.now() && <div class="card">
      <svg role="img" aria-label="QR code that pairs a phone" width="240" height="240" viewBox={`0 0 ${pairing.size} ${pairing.size}`} shape-rendering="crispEdges">
        <rect width="100%" height="100%" fill="#fff" /><path d={pairing.path} fill="#000" />
      </svg>
      <div class="row"><code class="grow clip">{pairing.url}</code><CopyButton text={pairing.url} /></div>
      <p class="muted">It works once, until {clock(pairing.expires)}.</p>
      {value?.fingerprint && <p class="muted">The phone will warn of the certificate. Go on if its SHA-256 is <code>{value.fingerprint}</code>.</p>}
    </div>}
    {value?.origin && <div class="row">
      <button onClick={() => work.run(async () => setPairing(await send<Pairing>('POST', 'phones')))}><Icon of={QrCode} />Pair a phone</button>
      <span class="muted">Phones open {value.origin}</span>
    </div>}
    <ul class="list">{value?.devices.map(({ id, name, paired, last_seen }) => <li key={id}>
      <div class="grow"><b>{name}</b> <code>{id}</code><p class="muted">Paired {clock(paired)} · last seen {clock(last_seen)}</p></div>
      <IconButton icon={Trash2} label={`Revoke ${name} ${id}`} onClick={() => work.run(() => send('DELETE', 'phones/' + id).then(refresh))} />
    </li>)}</ul>
  </>
}
