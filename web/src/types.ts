// What the server sends. docs/http-api.md is the reference.

export interface Usage { input_tokens: number; output_tokens: number; cost_usd: number | null }
export interface Budget { usd?: number; tokens?: number }
export interface Field { name: string; label?: string; type: 'text' | 'number' | 'boolean' | 'choice'; options?: string[]; optional?: boolean }
export interface FileChange { path: string; change: string; doubtful?: boolean; reason?: string }
export interface Part { kind: 'thought' | 'text' | 'tool'; text: string; tool?: string; status?: string; call?: number; result?: number }

export interface Ask {
  kind: 'question' | 'approval_request'
  from: string
  tool?: string
  text: string
  fields?: Field[]
  concerns?: { category: string; reason: string; pattern?: string; lasting?: boolean }[]
}

export interface Item {
  id: number
  kind: 'message' | 'work' | 'ask' | 'plan' | 'changes' | 'notice'
  time: string
  from: string
  to?: string
  task?: number
  turn: number
  through?: number
  text?: string
  thought?: string
  status?: string
  attachments?: string[]
  parts?: Part[]
  ask?: Ask
  steps?: { title: string; assignee: string }[]
  files?: FileChange[]
}

export interface Task {
  index: number
  title: string
  assignee: string
  status: 'pending' | 'in_progress' | 'blocked' | 'done' | 'failed' | 'skipped'
  output_summary?: string
  output_files?: string[]
  failure_reason?: string
  step?: number
  wait_for?: number[]
  doing?: string
  usage: Usage | null
  planned: boolean
  earlier: boolean
}

export interface Span { task: number; agent: string; start: string; end?: string }

export interface Board {
  head: number
  time: string
  title: string
  workspace: string
  model: string
  floor: string
  turn: number
  interruption: string
  spent: boolean
  asks: number
  tasks?: Task[]
  spans?: Span[]
  agents: string[]
  wrote?: number[]
  budget: Budget | null
  turn_usage: Usage | null
  usage: Usage | null
  spenders?: { name: string; usage: Usage }[]
}

export interface Listing { id: string; state: 'idle' | 'running' | 'waiting' | 'interrupted'; title: string; workspace: string; updated: string; unread: boolean }
export interface Draft { task: number; from: string; text: string; thought: string; fresh: boolean }
export interface Page { items?: Item[]; whole?: boolean; more?: boolean; board?: Board }
export interface Frame extends Page { conversations?: Listing[]; drafts: Draft[]; fault?: string; gone?: boolean; rewound?: boolean; reverted?: boolean }

export interface Provider { name: string; local: boolean; url: string; usual: string; variables?: string[]; stored?: { fingerprint: string; ending: string }[] }
export interface Agent { name: string; description: string; path?: string; origin?: string; text: string }
export interface Grant { path: string; read_only: boolean; workspace?: string }

export interface Settings {
  workspace: string
  banner: string
  theme: string
  model: string
  problem: string
  config: string
  providers?: Provider[]
  agents?: Agent[]
  remote?: Pick<Agent, 'name' | 'description'>[]
  grants?: Grant[]
}
