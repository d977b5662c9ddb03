import assert from 'node:assert/strict'
import { test } from 'node:test'
import { idle, press, said, say, settings, start } from './harness'

test('code, Markdown and a diff past their limits are plain or cut', async t => {
  const { page } = await start(t, settings().replace('200000', '2000000'))
  const turn = async (prompt: string, shown: string) => {
    await say(page, prompt)
    await said(page, shown).last().waitFor()
    await idle(page)
  }
  await turn('Short code', 'Short.')
  await turn('Long code', 'const long')
  await turn('Many lines', 'Wrote them.')
  await press(page, 'Changes')
  await page.getByText('and 47001 more lines').waitFor()
  assert.equal(await page.locator('.patch .added').count(), 2999)
  await turn('Long text', '**Long.**')
  assert.deepEqual(await page.locator('.column .hljs-keyword, .column strong').allTextContents(), ['const', 'Short.'])
})
