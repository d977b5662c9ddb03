import { useEffect, useState } from 'preact/hooks'
import { useLoaded } from '../widgets'

const periodMs = 2000

/** Keeps something that no event announces fresh while it is shown. */
export function usePolled<Value>(load: () => Promise<Value>) {
  const [version, setVersion] = useState(0), result = useLoaded(load, [version]), refresh = () => setVersion(last => last + 1)
  useEffect(() => {
    const timer = setTimeout(refresh, periodMs)
    return () => clearTimeout(timer)
  }, [result])
  return { ...result, refresh }
}
