import { Trash2 } from 'lucide'
import { useState } from 'preact/hooks'
import { get, send } from '../api'
import { loadSettings } from '../store'
import { CopyButton, IconButton, Problem, useLoaded, useWork } from '../widgets'
import { usePolled } from './polled'

interface Machine { name: string; agents: string[]; online: boolean; slots: number; busy: number; workspace?: string }
interface Listing { hub: string; nodes?: Machine[]; problem?: string }
interface Invitation { name: string; url: string; login?: string }

export function Nodes() {
  const [version, setVersion] = useState(0), work = useWork()
  const [invitation, setInvitation] = useState<Invitation>(), [warning, setWarning] = useState('')
  // Asking takes a while if a node is away, so the list comes first.
  const { value: known, problem } = useLoaded(() => get<Listing>('nodes'), [version])
  const asked = usePolled(() => get<Listing>('nodes', { ask: 1 }))
  const changed = (next?: Invitation, note = '') => { setInvitation(next); setWarning(note); setVersion(last => last + 1); asked.refresh(); return loadSettings() }
  const remove = (name: string) => confirm(`Remove ${name}? It is disconnected, and needs a new URL to come back.`) &&
    work.run(() => send<{ warning: string }>('DELETE', 'nodes', { name }).then(answer => changed(undefined, answer.warning)))
  const disconnect = () => confirm('Forget the hub and these nodes on this machine?') && work.run(() => send('DELETE', 'nodes/hub').then(() => changed()))

  return <>
    <p class="muted">A node is another machine whose agents join the team, and work there with its own files, keys and sandbox. Their requests for approval come to you.</p>
    <Problem text={problem} />
    {known?.hub === '' && <form class="stack" onSubmit={work.submit(({ url }) => send('PUT', 'nodes/hub', { url }).then(() => changed()))}>
      <label>The hub's URL, as orkas hub printed it<input name="url" type="password" autocomplete="off" required /></label>
      <Problem text={work.problem} />
      <div class="row end"><button class="primary" disabled={work.busy}>Connect</button></div>
    </form>}
    {known?.hub && <>
      <div class="row"><span class="grow clip">Through <b>{known.hub}</b></span><button onClick={disconnect}>Disconnect</button></div>
      <Problem text={warning || asked.value?.problem} />
      <ul class="list">{known.nodes?.map(({ name, agents }) => {
        const now = asked.value?.nodes?.find(each => each.name === name)
        return <li key={name}>
          <div class="grow clip"><b>{name}</b><p class="muted clip">{agents.join(', ')}{now?.workspace && ` · in ${now.workspace}`}</p></div>
          <span class={'badge' + (now?.online ? ' done' : '')}>{!now ? 'Asking' : now.online ? `${now.busy} of ${now.slots} busy` : 'Offline'}</span>
          <IconButton icon={Trash2} label={`Remove ${name}`} onClick={() => remove(name)} />
        </li>
      })}</ul>
      {invitation && <div class="card stack" role="status">
        {invitation.login && <Snippet label="Have the cluster's operator add this user to your account" text={invitation.login} />}
        <Snippet label={`Run this on ${invitation.name}, in the folder where it is to work. It is a secret, and is not shown again`} text={`orkas node '${invitation.url}'`} />
      </div>}
      <h3>Add a node</h3>
      <form class="stack" key={version} onSubmit={work.submit(fields => send<Invitation>('POST', 'nodes', fields).then(changed))}>
        <label>Name<input name="name" autocomplete="off" required /></label>
        <label>Its agents, with commas between. They replace any here that have their names<input name="agents" autocomplete="off" required /></label>
        <Problem text={work.problem} />
        <div class="row end"><button class="primary" disabled={work.busy}>Add</button></div>
      </form>
    </>}
  </>
}

const Snippet = ({ label, text }: { label: string; text: string }) =>
  <label>{label}<span class="row"><input class="grow" readOnly value={text} onFocus={event => event.currentTarget.select()} /><CopyButton text={text} /></span></label>
