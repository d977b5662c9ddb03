import assert from 'node:assert/strict'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { test } from 'node:test'
import { idle, inspect, press, said, say, start } from './harness'

// An agent that speaks ACP, and asks before its one call.
const agent = `#!/usr/bin/env node
const send = message => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }))
const update = update => send({ method: 'session/update', params: { sessionId: 's', update } })
let prompt
require('node:readline').createInterface(process.stdin).on('line', line => {
  const { id, method } = JSON.parse(line), toolCall = { toolCallId: '1', title: 'make tidy', kind: 'execute' }
  if (method === 'session/prompt') {
    prompt = id
    update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'Tidying up.' } })
    send({ id: 'ask', method: 'session/request_permission', params: { toolCall, options: [{ optionId: 'yes', kind: 'allow_once', name: 'Yes' }] } })
  } else if (id === 'ask') {
    update({ sessionUpdate: 'tool_call_update', ...toolCall, status: 'completed' })
    update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'All is tidy' } })
    setInterval(() => require('node:fs').existsSync('go') && send({ id: prompt, result: { stopReason: 'end_turn' } }), 50)
  } else send({ id, result: { protocolVersion: 1, sessionId: 's' } })
})`

test('an installed CLI is added, allowed, put to work and removed', async t => {
  const bin = mkdtempSync(join(tmpdir(), 'clis'))
  t.after(() => rmSync(bin, { recursive: true }))
  writeFileSync(join(bin, 'opencode'), agent, { mode: 0o755 })
  process.env.PATH = bin + delimiter + process.env.PATH
  const { page, home, workspace } = await start(t)
  const open = async () => { await press(page, 'Settings'); await press(page, 'External agents') }
  await open()
  await press(page, 'Add OpenCode')
  await page.getByText('Asks first').waitFor()
  assert.match(readFileSync(join(home, 'agents', 'opencode.md'), 'utf8'), /^cli: opencode$/m)

  await page.getByLabel('Agent’s name').fill('other')
  await page.getByLabel('The program').fill('no-such-program\nacp')
  await press(page, 'Add agent')
  await page.getByRole('alert').getByText('no-such-program was not found').waitFor()
  await page.getByLabel('The program').fill('opencode\ntwo words\n')
  await press(page, 'Add agent')
  await page.getByText('opencode "two words"').waitFor()

  await press(page, 'Always allow opencode')
  await page.getByText(join(bin, 'opencode') + ' acp').waitFor()
  await inspect(page, 'external-consent')
  await press(page, 'Allow outside the sandbox')
  await page.getByText('Always allowed here').waitFor()
  await inspect(page, 'external')
  await press(page, 'Close')

  await say(page, '@opencode Tidy up')
  await press(page, 'Allow once')
  await page.locator('.step', { hasText: 'make tidy' }).getByLabel('Done').waitFor()
  await said(page, 'All is tidy').waitFor() // as it streams, since the agent has not ended its turn
  await inspect(page, 'external-work')
  writeFileSync(join(workspace, 'go'), '')
  await idle(page)

  await open()
  await press(page, 'Ask first for opencode')
  await page.getByLabel('Always allow opencode').waitFor()
  page.once('dialog', question => void question.accept())
  await press(page, 'Remove opencode')
  await page.getByLabel('Add OpenCode').waitFor()
})
