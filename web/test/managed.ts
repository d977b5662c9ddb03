import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { test } from 'node:test'
import { inspect, modelURL, press, said, say, start } from './harness'

test('a first run logs in to a hub, sees its quota and logs out', async t => {
  const { page, root } = await start(t, '')
  const env = { HOME: join(root, 'user'), ORKAS_HOME: join(root, 'operator'), OPENAI_BASE_URL: modelURL, OPENAI_API_KEY: 'key-of-the-operator' }
  const hub = spawn(resolve('../bin/orkas'), ['hub', '--listen', '127.0.0.1:0', '--model', 'openai/scripted'], { env }), exited = once(hub, 'exit')
  try {
    const [url] = await once(createInterface(hub.stdout), 'line') as [string]
    await page.getByText('Or log in to a hub').click()
    await page.getByLabel('Your URL').fill(url.replace('@', 'x@'))
    await press(page, 'Log in')
    await page.getByText('refuses the credentials').waitFor()
    await page.getByLabel('Your URL').fill(url)
    await press(page, 'Log in')
    await say(page, 'Hello')
    await said(page, 'Hello from the hub.').waitFor()
    await press(page, 'Settings')
    await press(page, 'Managed model')
    await page.getByText('1.2K tokens used this month').waitFor()
    await inspect(page, 'managed')
    await press(page, 'Log out')
    await page.getByText('Welcome to Orkas').waitFor()
  } finally {
    hub.kill()
    await exited
  }
})
