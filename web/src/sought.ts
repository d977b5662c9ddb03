// The message that a search has led to.
import { useEffect, useState } from 'preact/hooks'
import { travel } from './live'
import { useStore } from './store'
import './styles/search.css'

/** shown is set once the chat has scrolled to it. */
interface Sought { id: string; seq: number; shown?: boolean }

let latest: Sought | undefined

export function seek(id: string, seq: number) {
  latest = { id, seq }
  travel()
  location.hash = id
  dispatchEvent(new Event('orkas-sought'))
}

export function useSought() {
  const { id } = useStore('id'), [sought, setSought] = useState(latest)
  useEffect(() => {
    const take = () => setSought(latest)
    addEventListener('orkas-sought', take)
    return () => removeEventListener('orkas-sought', take)
  }, [])
  return sought?.id === id ? sought : undefined
}
