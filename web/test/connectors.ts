import assert from 'node:assert/strict'
import { once } from 'node:events'
import { existsSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { test } from 'node:test'
import { idle, inspect, press, said, say, start } from './harness'

const results: Record<string, object> = {
  initialize: { protocolVersion: '2025-06-18', serverInfo: { name: 'notes', version: '1' }, capabilities: { tools: {} } },
  'tools/list': { tools: [{ name: 'look_up', description: 'Finds a <b>note</b>', inputSchema: { type: 'object' } }] },
  'tools/call': { content: [{ type: 'text', text: 'Water it weekly' }] },
}
const reply = (line: string, known: typeof results) => {
  const { id, method } = JSON.parse(line) as { id?: number; method: string }
  return id === undefined ? '' : JSON.stringify({ jsonrpc: '2.0', id, ...known[method] ? { result: known[method] } : { error: { code: -32601, message: 'unknown' } } })
}
const program = `require('fs').writeFileSync(process.env.MARK, '')
require('readline').createInterface(process.stdin).on('line', line => console.log((${reply.toString()})(line, ${JSON.stringify(results)})))`

void test('a command is shown before it runs, and an agent is always allowed to use it until that is taken back', async t => {
  const { page, root } = await start(t), mark = join(root, 'started')
  writeFileSync(join(root, 'notes.cjs'), program)
  await press(page, 'Settings')
  await press(page, 'Connectors')
  await press(page, 'Add a connector')
  await page.getByLabel('Name', { exact: true }).fill('Notes')
  await page.getByLabel('Command or URL').fill('node ../notes.cjs "two words"')
  await page.getByLabel('one a line').fill('MARK=' + mark)
  await inspect(page, 'connector-form')
  await press(page, 'Review')
  await page.getByText(`MARK=${mark} node ${root}/notes.cjs 'two words'`).waitFor()
  assert(!existsSync(mark))
  await inspect(page, 'connector-consent')
  await press(page, 'Connect')
  await page.getByText('1 tool').click()
  await page.getByText('Finds a <b>note</b>').waitFor()
  await inspect(page, 'connectors')
  await press(page, 'Close')

  await say(page, 'Ask the notes')
  await page.getByRole('button', { name: 'Allow for this turn' }).waitFor()
  assert.equal(await page.getByRole('button', { name: 'Allow once' }).count(), 0)
  await press(page, 'Always allow')
  await said(page, 'Weekly.').waitFor()
  await idle(page)
  await press(page, 'Settings')
  await press(page, 'Permissions')
  await page.getByText('commander uses the connector custom_notes', { exact: true }).waitFor()
  await inspect(page, 'permissions')
  await press(page, 'Take back: commander uses the connector custom_notes')
  await page.getByText('Nothing is always allowed.').waitFor()
})

void test('a server that wants a sign-in is added once the browser comes back', async t => {
  const { page, orkas } = await start(t)
  const site = createServer((request, response) => {
    const { pathname, searchParams: query } = new URL(request.url!, 'http://site')
    const json = (text: string) => response.writeHead(text ? 200 : 202, { 'Content-Type': 'application/json' }).end(text)
    if (pathname === '/register' || pathname === '/token') json('{"client_id":"orkas","access_token":"issued-token"}')
    else if (pathname === '/authorize') response.writeHead(302, { Location: `${query.get('redirect_uri')}?code=c&state=${query.get('state')}` }).end()
    else if (pathname === '/mcp' && request.headers.authorization) request.once('data', (line: Buffer) => json(reply(String(line), results)))
    else response.writeHead(pathname === '/mcp' ? 401 : 404).end()
  }).listen(0, '127.0.0.1')
  t.after(() => site.close().closeAllConnections())
  await once(site, 'listening')
  await press(page, 'Settings')
  await press(page, 'Connectors')
  await press(page, 'Add a connector')
  await page.getByLabel('Name', { exact: true }).fill('far')
  await page.getByLabel('Command or URL').fill(`http://127.0.0.1:${(site.address() as AddressInfo).port}/mcp`)
  await press(page, 'Review')
  await press(page, 'Connect')
  await page.getByRole('link', { name: 'Sign in to custom_far' }).click()
  await page.getByRole('button', { name: 'Sign out of custom_far' }).waitFor()
  assert.match(orkas('mcp', 'list', '--json'), /"signed_in":true,"tools":1/)
})
