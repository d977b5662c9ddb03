import { get, send } from '../api'
import { count } from '../format'
import { loadSettings } from '../store'
import type { Settings } from '../types'
import { Problem, useLoaded, useWork } from '../widgets'

interface Amount { tokens: number; images: number }
interface Login { user: string; base_url: string; models: string[] | null; images: boolean; quota: Amount; used: Amount; problem?: string }

export function Managed({ settings }: { settings: Settings }) {
  const { value: login, problem } = useLoaded(() => get<Login>('managed'), [settings]), work = useWork(), first = login?.models?.[0]
  return <>
    <p class="muted">A hub can serve its operator's models within a quota, so that you need no key. It sees all that your agents send to them.</p>
    <Problem text={work.problem || (problem ?? login?.problem)} />
    {login && !login.user && <HubLogin />}
    {login?.user && <div class="card">
      <p>Logged in as <b>{login.user}</b> at <code>{login.base_url}</code></p>
      {login.models && <>
        <div class="chips">{login.models.map(name => <span class="chip">{name}</span>)}</div>
        <Meter noun="token" used={login.used.tokens} quota={login.quota.tokens} />
        {login.images && <Meter noun="image" used={login.used.images} quota={login.quota.images} />}
      </>}
      <div class="row end">
        {first && settings.model !== first &&
          <button onClick={() => work.run(() => send('POST', 'providers', { provider: 'managed', model: 'default' }).then(loadSettings))}>Make it the default model</button>}
        <button onClick={() => work.run(() => send('DELETE', 'managed').then(loadSettings))}>Log out</button>
      </div>
    </div>}
  </>
}

const Meter = ({ noun, used, quota }: { noun: string; used: number; quota: number }) =>
  <label><span>{count(used, noun)} used this month, of {quota.toLocaleString()}</span><progress value={used} max={quota} /></label>

export function HubLogin() {
  const work = useWork()
  return <form class="stack" onSubmit={work.submit(form => send('POST', 'managed', form).then(loadSettings))}>
    <label>Your URL, from the hub's operator<input name="url" type="password" required autocomplete="off" /></label>
    <Problem text={work.problem} />
    <div class="row end"><button class="primary" disabled={work.busy}>Log in</button></div>
  </form>
}
