import type { Usage } from './types'

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 })

export const baseName = (path: string) => path.split(/[/\\]/).findLast(Boolean) ?? path
export const extension = (path: string) => baseName(path).split('.').at(-1)!.toLowerCase()
export const agentName = (name: string) => name.replace(/^_/, '')
export const count = (n: number, noun: string) => `${compact.format(n)} ${noun}${n === 1 ? '' : 's'}`
export const dollars = (usd: number) => '$' + usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)
export const tokens = (usage: Usage | null) => usage ? usage.input_tokens + usage.output_tokens : 0
export const spending = (usage: Usage | null) => count(tokens(usage), 'token') + (typeof usage?.cost_usd === 'number' ? ' · ' + dollars(usage.cost_usd) : '')
export const duration = (ms: number) => ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(ms / 60_000)} min ${Math.floor(ms / 1000) % 60} s`

const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' })
const dayAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' })

export function clock(time: string) {
  const date = new Date(time)
  return (date.toDateString() === new Date().toDateString() ? timeOfDay : dayAndTime).format(date)
}

/** Spells out the characters that would hide or reorder part of what the user is asked to approve. */
export const unmasked = (text: string) => text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, each => `\\u{${each.codePointAt(0)!.toString(16)}}`)

const hues: Record<string, number> = { commander: 275, coder: 160, reviewer: 55, researcher: 235, analyst: 310, writer: 355, tutor: 120 }

/** Each agent keeps its colour everywhere. */
export const tint = (name: string) => ({ '--hue': String(Object.hasOwn(hues, name) ? hues[name] : [...name].reduce((sum, each) => (sum * 31 + each.codePointAt(0)!) % 360, 7)) })
