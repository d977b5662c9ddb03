import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { test } from 'node:test'
import { idle, inspect, press, said, say, start } from './harness'

test('two pages pair, mirror a conversation with its dropped file, part, and one is removed', async t => {
  const desk = await start(t), laptop = await start(t), folder = mkdtempSync(join(tmpdir(), 'hub'))
  const hub = spawn(resolve('../bin/orkas'), ['hub', '--listen', '127.0.0.1:0'], { env: { HOME: folder } })
  t.after(async () => { hub.kill(); await once(hub, 'exit'); rmSync(folder, { recursive: true }) })
  const [url] = await once(createInterface(hub.stdout), 'line') as [string]

  await desk.page.locator('input[type=file]').setInputFiles({ name: 'plan.txt', mimeType: 'text/plain', buffer: Buffer.from('Ship on Monday') })
  await desk.page.getByText('plan.txt').waitFor()
  await say(desk.page, 'Read this')
  await said(desk.page, 'Noted.').waitFor()
  await idle(desk.page)
  const id = new URL(desk.page.url()).hash.slice(1)
  for (const { page } of [desk, laptop]) {
    await press(page, 'Settings')
    await press(page, 'Sync')
  }
  await desk.page.getByLabel("Hub's URL").fill('http://example')
  await press(desk.page, 'Start syncing')
  await desk.page.getByText("not a hub's URL").waitFor()
  await inspect(desk.page, 'sync-new')
  await desk.page.getByLabel("Hub's URL").fill(url)
  await press(desk.page, 'Start syncing')
  await press(desk.page, 'Invite a device')
  await laptop.page.getByLabel('Invitation').fill(await desk.page.getByRole('textbox', { name: 'Invitation' }).inputValue())
  await laptop.page.getByLabel("This device's name").first().fill('<b>laptop')
  await press(laptop.page, 'Join')
  await laptop.page.getByText('This device', { exact: true }).waitFor()
  await press(desk.page, 'Sync now')
  await desk.page.getByText('<b>laptop').waitFor()
  await inspect(desk.page, 'sync')

  await press(laptop.page, 'Close')
  await laptop.page.getByText('From other devices').waitFor()
  await laptop.page.getByRole('link', { name: /Read this/ }).click()
  await said(laptop.page, 'plan.txt').click()
  await laptop.page.getByText('Ship on Monday').waitFor()
  await press(laptop.page, 'Close')
  const elsewhere = await laptop.page.evaluate(path => fetch(path, { headers: { 'Orkas-Secret': localStorage.getItem('secret')! } }).then(answer => answer.text()),
    `/api/conversations/${id}/file?path=${encodeURIComponent(join(desk.workspace, 'cart.js'))}`)
  assert.match(elsewhere, /on the device where this conversation ran/)

  await say(laptop.page, 'There')
  await said(laptop.page, 'From the laptop.').waitFor()
  desk.orkas('run', '--conversation', id, 'Here')
  desk.orkas('sync', 'now')
  laptop.orkas('sync', 'live', 'on')
  await said(laptop.page, 'From the desk.').waitFor()
  assert.equal(await said(laptop.page, 'From the laptop.').count(), 0)

  await desk.page.getByRole('switch').click()
  await desk.page.getByRole('switch', { checked: true }).waitFor()
  desk.page.once('dialog', question => void question.accept())
  await press(desk.page, 'Remove <b>laptop')
  await desk.page.getByText('Removed', { exact: true }).waitFor()
  await press(laptop.page, 'Settings')
  await press(laptop.page, 'Sync')
  await laptop.page.getByText('has been removed').waitFor()
  await laptop.page.getByText('went on differently').waitFor()
})
