import assert from 'node:assert/strict'
import { mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { inspect, press, start } from './harness'

test('the palette finds an old message and jumps to it', async t => {
  const { page, orkas } = await start(t)
  for (let n = 1; n <= 36; n++) orkas('run', ...n > 1 ? ['--continue'] : [], n === 3 ? 'Where is the key kept?' : `Note number ${n}`)
  const jump = async (words: string, option: RegExp) => {
    await page.keyboard.press('Control+k')
    await page.getByRole('combobox').fill(words)
    await page.getByRole('option', { name: option }).first().waitFor()
    if (words === 'aspid') await inspect(page, 'search')
    await page.keyboard.press('Enter')
    await page.locator('.sought + *').getByText(option).waitFor()
    await page.waitForFunction(() => { const { y } = document.querySelector('.sought + *')!.getBoundingClientRect(); return y > 50 && y < 700 })
  }
  await page.getByRole('link').waitFor()
  await jump('aspid', /Behind the aspidistra/)
  await inspect(page, 'sought')
  await jump('30', /Note number 30/)
})

test('a folder is added, searched, cited and forgotten', async t => {
  const { page, orkas, root, home, workspace } = await start(t), folder = join(realpathSync(root), 'papers'), rules = 'The notice period is <b>six</b> weeks.\n'
  mkdirSync(folder)
  writeFileSync(join(folder, 'staff rules (new).md'), rules)
  writeFileSync(join(folder, 'broken.pdf'), '')
  await press(page, 'Settings')
  await press(page, 'Knowledge')
  await page.getByLabel('File or folder').fill(home)
  await press(page, 'Add')
  await page.getByText('cannot be added').waitFor()
  await page.getByLabel('File or folder').fill(folder)
  await press(page, 'Add')
  await page.getByText('1 could not be read').click()
  await page.getByText('it is empty').waitFor()
  await page.getByLabel('Words to find').fill('notices')
  await press(page, 'Find')
  await page.getByText('staff rules (new).md, line 1').waitFor()
  await inspect(page, 'knowledge')
  await page.getByLabel('Embedding model').fill('nowhere/small')
  await press(page, 'Save')
  await page.getByText('unknown provider "nowhere"').waitFor()
  await press(page, 'Close')

  // A script cannot know the folder, so the link that the tool gave is shown from a file that the answer names.
  orkas('run', 'How long is the notice period?')
  writeFileSync(join(workspace, 'answer.md'), /\[staff.*?%201\)/.exec(orkas('replay', '--full'))![0])
  await page.getByRole('link').click()
  await press(page, 'my answer')
  await press(page, 'staff rules (new).md, line 1')
  await page.locator('.cited').getByText(rules.trim()).waitFor()
  await inspect(page, 'citation')
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download')])
  assert.equal(readFileSync(await download.path(), 'utf8'), rules)
  await press(page, 'Close')

  await press(page, 'Settings')
  await press(page, 'Knowledge')
  await press(page, `Forget ${folder}`)
  await page.getByText('2 forgotten').waitFor()
  await press(page, 'Close')
  await press(page, 'my answer')
  await press(page, 'staff rules (new).md, line 1')
  await page.getByText('is not in the knowledge base').waitFor()
})
