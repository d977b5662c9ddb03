import type { ComponentChildren } from 'preact'
import { useState } from 'preact/hooks'
import { get, send } from './api'
import { HubLogin } from './screens/managed'
import { loadSettings, update } from './store'
import type { Provider, Settings } from './types'
import { Fold, Problem, Status, useLoaded, useWork } from './widgets'

interface Folders { path: string; problem: string; completions: string[] }
interface Trial { verdict: 'ok' | 'warn' | 'fail'; detail: string; model: string; models?: string[] }

const titles: Record<string, string> = {
  openai: 'OpenAI', anthropic: 'Anthropic', gemini: 'Gemini', deepseek: 'DeepSeek', kimi: 'Kimi', glm: 'GLM', qwen: 'Qwen',
  openrouter: 'OpenRouter', llamacpp: 'llama.cpp', vllm: 'vLLM', ollama: 'Ollama',
}

export const providerTitle = (name: string) => titles[name] ?? name

export async function checkFolder(typed = '') {
  const { path, problem } = await get<Folders>('folders', { path: typed })
  if (problem) throw new Error(problem)
  return path
}

export function FolderInput({ label, initial = '', autofocus }: { label: string; initial?: string; autofocus?: boolean }) {
  const [path, setPath] = useState(initial), { value } = useLoaded(() => get<Folders>('folders', { path }), [path])
  return <label>{label}
    <input name="folder" list="folders" value={path} required autofocus={autofocus} autocomplete="off" spellcheck={false} onInput={event => setPath(event.currentTarget.value)} />
    <datalist id="folders">{value?.completions.map(each => <option value={each} />)}</datalist>
  </label>
}

interface ProviderFormProps {
  providers: Provider[]
  verb: string
  /** Set where there is no model yet, so that this one becomes the default. */
  first?: boolean
  check?: (form: Record<string, string>) => Promise<void>
  children?: ComponentChildren
}

/** Tests a provider's key and address, and saves them only if a model answers. */
export function ProviderForm({ providers, verb, first, check, children }: ProviderFormProps) {
  const blank = (name: string) => ({ provider: name, key: '', url: '', model: '' })
  const [form, setForm] = useState(blank(providers[0]?.name ?? '')), [other, setOther] = useState(false), [trial, setTrial] = useState<Trial>(), work = useWork()
  const known = other ? undefined : providers.find(each => each.name === form.provider), local = known?.local ?? true
  const field = (name: keyof typeof form) => ({
    value: form[name], autocomplete: 'off', spellcheck: false,
    onInput: (event: Event) => { setForm({ ...form, [name]: (event.currentTarget as HTMLInputElement).value }); setTrial(trial && { ...trial, detail: '' }) },
  })
  const test = async () => {
    const result = await send<Trial>('POST', 'trial', form)
    setTrial(result)
    return result
  }
  const save = work.submit(async fields => {
    await check?.(fields)
    const { verdict, model } = trial?.detail && trial.verdict !== 'fail' ? trial : await test()
    if (verdict === 'fail') return
    await send('POST', 'providers', { ...form, model: first || fields.default ? model : '' })
    setForm({ ...form, key: '' })
    await loadSettings()
  })
  const options = (isLocal: boolean) => providers.filter(each => each.local === isLocal).map(each => <option value={each.name}>{providerTitle(each.name)}</option>)
  return <form class="stack" onSubmit={save}>
    <label>Provider
      <select value={other ? '' : form.provider} onChange={({ currentTarget: { value } }) => { setOther(!value); setForm(blank(value)); setTrial(undefined) }}>
        <optgroup label="With a key">{options(false)}</optgroup>
        <optgroup label="Your own server">{options(true)}<option value="">Another server…</option></optgroup>
      </select>
    </label>
    {other && <label>Name<input required {...field('provider')} /></label>}
    {local && <label>Address<input type="url" required={other} placeholder={known?.url || known?.usual || 'http://127.0.0.1:1234/v1'} {...field('url')} /></label>}
    <label><span>API key{local && <span class="muted"> (if it needs one)</span>}</span>
      <input type="password" placeholder="Stored encrypted on this computer" {...field('key')} />
    </label>
    <label>Model<input list="served" placeholder={trial?.model ?? "The provider's default"} {...field('model')} /></label>
    <datalist id="served">{trial?.models?.map(name => <option value={name} />)}</datalist>
    {!first && <label class="inline"><input type="checkbox" name="default" />Make this the default model</label>}
    {children}
    {trial?.detail && <p class="verdict" role="status"><Status of={trial.verdict === 'fail' ? 'failed' : 'done'} /><span>{trial.detail}</span></p>}
    <Problem text={work.problem} />
    <div class="row end">
      {work.busy && <Status of="in_progress" />}
      <button type="button" onClick={() => work.run(test)}>Test</button><button class="primary">{verb}</button>
    </div>
  </form>
}

export const FirstRun = ({ settings }: { settings: Settings }) => <main class="alone"><div class="welcome">
  <img src="/assets/icon.svg" alt="" />
  <h1>Welcome to Orkas</h1>
  <p class="muted">One chat directs a team of agents. Give them a model to think with and a folder to work in.</p>
  <ProviderForm providers={settings.providers ?? []} verb="Start" first check={async ({ folder }) => update({ workspace: await checkFolder(folder) })}>
    <FolderInput label="Workspace" initial={settings.workspace} />
  </ProviderForm>
  <Fold summary="Or log in to a hub, and use its model"><HubLogin /></Fold>
</div></main>
