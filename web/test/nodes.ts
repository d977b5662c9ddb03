import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { test } from 'node:test'
import { inspect, press, said, say, settings, start } from './harness'

test('a node is added, works and is removed', async t => {
  const { page, workspace } = await start(t), there = mkdtempSync(join(tmpdir(), 'orkas')), stops: (() => Promise<unknown>)[] = []
  t.after(async () => {
    await Promise.all(stops.map(stop => stop()))
    rmSync(there, { recursive: true, maxRetries: 5 })
  })
  for (const folder of ['home', 'work/old']) mkdirSync(join(there, folder), { recursive: true })
  writeFileSync(join(there, 'home/config.toml'), settings())
  const serve = async (...args: string[]) => {
    const child = spawn(resolve('../bin/orkas'), args, { cwd: join(there, 'work'), env: { PATH: process.env.PATH, HOME: join(there, 'user'), ORKAS_HOME: join(there, 'home') } })
    const exited = once(child, 'exit')
    stops.push(() => { child.kill(); return exited })
    return (await once(createInterface(child.stdout), 'line') as [string])[0]
  }
  const open = async () => { await press(page, 'Settings'); await press(page, 'Nodes') }

  await open()
  await page.getByLabel("The hub's URL").fill('https://example.com')
  await press(page, 'Connect')
  await page.getByText("that is not a hub's URL").waitFor()
  await page.getByLabel("The hub's URL").fill(await serve('hub', '--listen', '127.0.0.1:0'))
  await press(page, 'Connect')
  await page.getByLabel('Name', { exact: true }).fill('Big')
  await page.getByLabel('Its agents').fill('Coder, reviewer')
  await press(page, 'Add')
  await serve('node', (await page.getByRole('textbox', { name: 'Run this on big' }).inputValue()).split("'")[1]!)
  await page.getByText('0 of 4 busy').waitFor()
  await inspect(page, 'nodes')

  await press(page, 'Close')
  await page.getByRole('textbox', { name: 'Message' }).fill('@cod')
  assert.match(await page.getByRole('listbox', { name: 'Agents' }).getByRole('option').innerText(), /on another machine/)
  await say(page, '@coder Tidy up')
  await page.getByText('on the node big').first().waitFor()
  await page.getByRole('button', { name: /^Allow once/ }).click()
  await said(page, 'Tidied there.').waitFor()
  assert.deepEqual([workspace, join(there, 'work')].map(folder => existsSync(join(folder, 'old'))), [true, false])

  await open()
  page.once('dialog', question => void question.accept())
  await press(page, 'Remove big')
  await page.getByLabel('Remove big').waitFor({ state: 'detached' })
})
