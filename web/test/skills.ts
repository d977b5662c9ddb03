import assert from 'node:assert/strict'
import { execSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { idle, inspect, press, said, say, start } from './harness'

function write(root: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), text)
  }
  return root
}

function repository(root: string, files: Record<string, string>) {
  execSync('git init -q && git add -A && git -c user.name=a -c user.email=a@localhost commit -qm first', { cwd: write(root, files) })
  return root
}

test('skills are listed, trusted as shown, copied and switched off', async t => {
  const { page, orkas, root, workspace } = await start(t)
  write(root, {
    'shop/.claude/skills/deploy/SKILL.md': 'Ships the shop.', 'shop/.mcp.json': '{"mcpServers": {}}', 'home/skills/broken/SKILL.md': '---\nname: broken',
    'user/.agents/skills/notes/SKILL.md': '---\ndescription: Writes <b>release</b> notes.\n---\nStart with the fixes.',
  })
  await say(page, 'Hello')
  await page.getByText('not loaded until you trust them').waitFor()
  await said(page, 'Hello.').waitFor()
  await idle(page)
  await press(page, 'Settings')
  await press(page, 'Skills')
  await page.getByText('.claude/skills/deploy/SKILL.md').waitFor()
  await page.getByText('Writes <b>release</b> notes.').waitFor()
  await page.getByText('the front matter never ends').waitFor()
  await page.getByText('Instructions', { exact: true }).click()
  await page.getByText('Start with the fixes.').waitFor()
  await inspect(page, 'skills')
  write(workspace, { '.claude/skills/deploy/new.sh': 'echo' })
  await press(page, 'Trust these files')
  await page.getByText('have changed since they were shown').waitFor()
  await page.getByText('deploy/new.sh').waitFor()
  await press(page, 'Trust these files')
  await page.getByText('Ships the shop.').waitFor()
  await press(page, 'Make notes a custom skill')
  await page.getByText('shadowed by custom').waitFor()
  await page.getByLabel('Use global skills').uncheck()
  await page.getByText('shadowed by custom').waitFor({ state: 'detached' })
  assert.match(orkas('skill', 'list'), /notes +custom.*\ndeploy +workspace/)
})

test('a package and a marketplace are added, and an item installed', async t => {
  const { page, orkas, root } = await start(t)
  await press(page, 'Settings')
  await press(page, 'Packages')
  await page.getByLabel('The package’s repository').fill('git://nowhere.invalid/kit')
  await press(page, 'Add the package')
  await page.getByText('cannot be cloned').waitFor()
  await page.getByLabel('The package’s repository').fill(repository(join(root, 'kit'), { 'SKILL.md': 'A kit.', 'bin/kit-hello': '#!/bin/sh\n', 'requirements.txt': '' }))
  await press(page, 'Add the package')
  await page.getByText('-r ./requirements.txt').waitFor()
  await page.getByLabel('The marketplace’s repository').fill(repository(join(root, 'bazaar'), { 'tidy/SKILL.md': 'Tidies up.', 'agents/butler.md': '---\ndescription: Keeps house.\n---' }))
  await press(page, 'Add the marketplace')
  await page.getByLabel('Search the marketplaces').fill('house')
  await page.getByText('Tidies up.').waitFor({ state: 'detached' })
  await press(page, 'Install butler')
  await page.getByLabel('Uninstall butler').waitFor()
  await page.getByLabel('Enable kit').click()
  await page.getByRole('checkbox', { name: 'Enable kit', checked: false }).waitFor()
  await inspect(page, 'packages')
  assert.match(orkas('pkg', 'list'), /kit +disabled/)
  assert.match(orkas('agent', 'list'), /butler/)
})
