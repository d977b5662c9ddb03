import { test } from 'node:test'
import { inspect, press, said, start } from './harness'

test('a schedule is added, run, paused and removed', async t => {
  const { page } = await start(t)
  const open = async () => { await press(page, 'Settings'); await press(page, 'Schedules') }
  await open()
  await press(page, 'New schedule')
  await page.getByLabel('Prompt').fill('Sum up the <b>week</b>')
  await page.getByLabel('Name', { exact: true }).fill('Weekly')
  await page.getByLabel('When, as cron').fill('fridays')
  await press(page, 'Add')
  await page.getByText('is not a cron expression').waitFor()
  await inspect(page, 'schedule-new')
  await page.getByLabel('When, as cron').fill('@yearly')
  await press(page, 'Add')
  await press(page, 'Run weekly now')
  await press(page, 'Past runs of weekly')
  await page.getByText('All is well.').waitFor()
  await inspect(page, 'schedules')
  await page.getByRole('dialog').getByRole('link').click()
  await said(page, 'All is well.').waitFor()
  await open()
  await press(page, 'Pause weekly')
  await page.getByText('· paused').waitFor()
  page.once('dialog', question => void question.accept())
  await press(page, 'Remove weekly')
  await page.getByLabel('Resume weekly').waitFor({ state: 'detached' })
})
