// Prints how long a long conversation takes to open and scroll, and a delta to reach the screen.
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { test } from 'node:test'
import { setTimeout } from 'node:timers/promises'
import type { Request } from 'playwright-core'
import { press, said, say, settings, start } from './harness'

function spread(times: number[]) {
  const at = (share: number) => times.sort((a, b) => a - b)[Math.floor((times.length - 1) * share)]?.toFixed(0)
  return `median ${at(0.5)} ms, p95 ${at(0.95)} ms, most ${at(1)} ms, of ${times.length}`
}

test('10,000 messages', async t => {
  const { page, orkas, root } = await start(t), opens: number[] = []
  orkas('run', 'Use French')
  const turn = orkas('export').split('\n').map(line => JSON.parse(line) as { id?: string; from: string; data: object })
  const reply = 'A paragraph with **bold** words and `code`, of the length that answers have. '.repeat(4) + '\n\n```js\nconst total = sum(items)\n```'
  const file = join(root, 'long.jsonl')
  writeFileSync(file, Array.from({ length: 5000 }, (_, n) => turn.map((event, i) => JSON.stringify({
    ...event, seq: n * turn.length + i + 1, turn: n + 1, id: event.id && event.id + n, data: { ...event.data, ...event.from === 'commander' && { text: reply } },
  }) + '\n').join('')).join(''))
  const first = orkas('import', file)
  for (const id of [first, ...Array.from({ length: 4 }, () => orkas('fork', first))]) {
    await page.evaluate(() => { location.hash = 'new' })
    await page.getByText('What should the team').waitFor()
    await setTimeout(1000)
    opens.push(await page.evaluate(async id => {
      const began = performance.now()
      for (location.hash = id; !document.querySelector('article');) await new Promise(requestAnimationFrame)
      await new Promise(painted => window.setTimeout(painted))
      return performance.now() - began
    }, id))
  }
  t.diagnostic('first opening: ' + spread(opens))
  t.diagnostic('frames while scrolling back: ' + spread(await page.evaluate(async () => {
    const frames: number[] = []
    for (let last = await new Promise(requestAnimationFrame); frames.length < 600;) {
      document.querySelector('.scroller')!.scrollTop -= 100
      const now = await new Promise(requestAnimationFrame)
      frames.push(now - last)
      last = now
    }
    return frames
  })))
})

test('eight workers stream', async t => {
  // Each worker's words are the times at which they were sent, 40 a second.
  const model = createServer((request, response) => void text(request).then(async body => {
    const chunk = (delta: object, finish?: string) => response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: finish }] })}\n\n`)
    response.setHeader('Content-Type', 'text/event-stream')
    if (body.includes('"role":"tool"')) chunk({ content: 'All done.' }, 'stop')
    else if (body.includes('"plan_set"')) {
      const call = { name: 'dispatch_to', arguments: '{"to":"coder","message":"Count"}' }
      chunk({ tool_calls: Array.from({ length: 8 }, (_, index) => ({ index, id: `c${index}`, type: 'function', function: call })) }, 'tool_calls')
    } else {
      for (let n = 1; n <= 200; n++) await setTimeout(25, chunk({ content: `t${Date.now()}${n % 30 ? ' ' : '\n\n'}` }))
      chunk({}, 'stop')
    }
    response.end('data: [DONE]\n\n')
  })).listen(0, '127.0.0.1')
  await once(model, 'listening')
  t.after(() => model.close())
  const { page } = await start(t, settings(`http://127.0.0.1:${(model.address() as AddressInfo).port}/v1`))
  await say(page, 'Go')
  await press(page, 'Team')
  const delays = await page.evaluate(async () => {
    const delays: number[] = []
    for (let seen = new Set<string>(), end = Date.now() + 4000; Date.now() < end;) {
      await new Promise(requestAnimationFrame)
      const words = [...document.querySelectorAll('[data-from=coder]')].flatMap((bubble, i) => (bubble.textContent.match(/t\d{13}/g) ?? []).slice(-20).map(word => i + word))
      await new Promise(painted => window.setTimeout(painted))
      if (seen.size) delays.push(...words.filter(word => !seen.has(word)).map(word => Date.now() - Number(word.slice(-13))))
      seen = new Set(words)
    }
    return delays
  })
  await said(page, 'All done.').waitFor()
  t.diagnostic('from the model to the screen: ' + spread(delays))
})

for (const scale of [1, 10]) {
  test(`screens at ${scale} times a usual size`, async t => {
    const { page, orkas, home, workspace } = await start(t)
    const first = orkas('run', '--detach', 'Use French')
    orkas('resume', first)
    for (let n = 1; n < 50 * scale; n++) orkas('fork', first)
    for (let n = 0; n < 50 * scale; n++) {
      mkdirSync(join(home, 'skills', `skill-${n}`), { recursive: true })
      writeFileSync(join(home, 'skills', `skill-${n}`, 'SKILL.md'), `---\ndescription: Does job ${n} of many, and says how it went\n---\nDo it.`)
      writeFileSync(join(workspace, `${n}.md`), `Note ${n} is about French. `.repeat(100))
    }
    orkas('kb', 'add', '.')
    for (let n = 0; n < 5 * scale; n++) {
      orkas('memory', 'add', `Likes dish ${n}`)
      orkas('agent', 'add', `cook${n}`, '--description', `Cooks dish ${n}`)
      orkas('schedule', 'add', '@yearly', `Cook dish ${n}`, '--name', `dish${n}`)
    }
    const timed = async (name: string, work: () => Promise<unknown>) => {
      const began = performance.now()
      await work()
      t.diagnostic(`${name}: ${(performance.now() - began).toFixed(0)} ms`)
    }
    await timed('reload', () => page.reload().then(() => page.getByRole('link', { name: 'Use French' }).first().waitFor()))
    await page.keyboard.press('Control+k')
    await timed('palette', () => Promise.all([page.waitForResponse(/api.search/), page.keyboard.insertText('French')]))
    await page.keyboard.press('Escape')
    await press(page, 'Settings')
    const pending = new Set<Request>(), painted = () => page.evaluate(() => new Promise(done => requestAnimationFrame(() => window.setTimeout(done))))
    page.on('request', request => pending.add(request))
    page.on('requestfinished', request => pending.delete(request)).on('requestfailed', request => pending.delete(request))
    await page.locator('.tabs').waitFor()
    for (const tab of await page.locator('.tabs button').all()) {
      await timed(await tab.innerText(), async () => {
        await tab.dispatchEvent('click')
        for (let waiting = true; waiting || pending.size;) {
          await painted()
          waiting = pending.size > 0
          await painted()
        }
      })
    }
  })
}
