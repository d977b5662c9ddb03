import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { test } from 'node:test'
import { idle, inspect, press, said, say, start } from './harness'

test('a phone pairs, works, outlasts a restart and is revoked', async t => {
  const { page, context, root, home, workspace, orkas } = await start(t)
  const serve = async (address: string) => {
    const env = { PATH: process.env.PATH, HOME: join(root, 'user'), ORKAS_HOME: home, OLLAMA_HOST: `${process.env.RELEASE_URL}/no-models` }
    const server = spawn(resolve('../bin/orkas'), ['ui', '--no-open', '--remote', '--remote-listen', address], { cwd: workspace, env }), exited = once(server, 'exit')
    const [link] = await once(createInterface(server.stdout), 'line') as [string]
    await page.goto(link)
    await press(page, 'Settings')
    await press(page, 'Phone')
    return async () => { server.kill(); await exited }
  }
  let stop = await serve('127.0.0.1:0')
  const device = await context.browser()!.newContext({ ignoreHTTPSErrors: true, viewport: { width: 390, height: 800 }, userAgent: 'Mozilla/5.0 (iPhone)' })
  try {
    await press(page, 'Pair a phone')
    const link = await page.getByText('/?token=').innerText(), phone = await device.newPage(), refused: string[] = []
    await inspect(page, 'phone-pairing')
    phone.on('response', response => { if (response.status() === 403) refused.push(response.url()) })
    await phone.goto(link)
    await say(phone, 'Clean up')
    await press(phone, 'Allow once')
    await said(phone, 'Cleaned.').waitFor()
    assert.ok(!existsSync(join(workspace, 'old')))

    await stop()
    stop = await serve(new URL(link).host)
    await phone.reload()
    await say(phone, 'Ponder')
    await press(phone, 'Stop')
    await idle(phone)
    await press(phone, 'Changes')
    await phone.getByRole('combobox', { name: 'Turn' }).or(phone.getByText('no changes to files')).waitFor()
    await press(phone, 'Show conversations')
    assert.equal(await phone.getByRole('button', { name: /^(Settings|More|Undo|Open a workspace|Fork.*|Always allow)$/ }).count(), 0)
    await phone.getByRole('button', { name: /^Search/ }).click()
    await phone.getByRole('combobox', { name: /^Search/ }).fill('Clean')
    await phone.getByRole('option', { name: 'Clean up' }).first().click()
    assert.deepEqual(refused, [])

    await page.getByLabel(/^Revoke iPhone/).click()
    await phone.getByText('This device is not paired').waitFor()
    assert.equal(orkas('phone', 'list'), '')
  } finally {
    await device.close()
    await stop()
  }
})
