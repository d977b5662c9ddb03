import { Trash2 } from 'lucide'
import { useState } from 'preact/hooks'
import { get, send } from '../api'
import { unmasked } from '../format'
import { IconButton, Problem, useLoaded, useWork } from '../widgets'

interface Permission { id: string; pattern: string; added: string }

export function Permissions() {
  const [changes, setChanges] = useState(0), work = useWork()
  const { value, problem } = useLoaded(async () => await get<Permission[] | null>('permissions') ?? [], [changes])
  const remove = (id: string) => work.run(() => send('DELETE', 'permissions', { id }).finally(() => setChanges(changes + 1)))
  return <>
    <p class="muted">What you chose to always allow on this machine. Take one back, and you are asked again from the next call.</p>
    {value?.length === 0 && <p>Nothing is always allowed.</p>}
    <ul class="list">{value?.map(({ id, pattern, added }) => <li key={id}>
      <div class="grow"><b>{unmasked(pattern)}</b><p class="muted">Since {new Date(added).toLocaleDateString()}</p></div>
      <IconButton icon={Trash2} label={`Take back: ${pattern}`} onClick={() => remove(id)} />
    </li>)}</ul>
    <Problem text={problem ?? work.problem} />
  </>
}
