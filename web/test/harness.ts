import axe from 'axe-core'
import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { after, type TestContext } from 'node:test'
import { chromium, type Page } from 'playwright-core'

const binary = resolve('../bin/orkas')
const executablePath = process.env.CHROMIUM ?? process.env.PATH!.split(delimiter).map(folder => join(folder, 'chromium')).find(existsSync)
const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
after(() => browser.close())

export const modelURL = process.env.MODEL_URL!
export const cart = 'export function total(items) {\n  return sum(items.map(i => round(i.price)))\n}\n'
export const release = (hold: string) => fetch(`${process.env.RELEASE_URL}/release/${hold}`, { method: 'POST' })
export const settings = (url = modelURL) =>
  `# Mine.\nmodel = "main/scripted"\n[providers.main]\nbase_url = "${url}"\n[models."main/scripted"]\ncontext_window = 200000\ninput_price = 3.0\noutput_price = 15.0\n`

/** Starts Orkas on a home and a workspace of its own, and signs a browser in. Any error in the page fails the test. */
export async function start(t: TestContext, config = settings()) {
  const root = mkdtempSync(join(tmpdir(), 'orkas')), home = join(root, 'home'), workspace = join(root, 'shop')
  for (const folder of [home, join(root, 'user'), join(workspace, 'old')]) mkdirSync(folder, { recursive: true })
  writeFileSync(join(workspace, 'cart.js'), cart)
  writeFileSync(join(home, 'config.toml'), config)
  const options = { cwd: workspace, env: { PATH: process.env.PATH, HOME: join(root, 'user'), ORKAS_HOME: home, OLLAMA_HOST: `${process.env.RELEASE_URL}/no-models` } }
  const orkas = (...args: string[]) => execFileSync(binary, args, { ...options, encoding: 'utf8', stdio: 'pipe' }).trim()
  const server = spawn(binary, ['--no-open'], options), exited = once(server, 'exit')
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 } }), errors: string[] = []
  t.after(async () => {
    await context.close()
    server.kill()
    const [status] = await exited as [number]
    orkas('host', 'stop')
    rmSync(root, { recursive: true, maxRetries: 5 })
    assert.deepEqual({ errors, status }, { errors: [], status: 0 })
  })
  const [link] = await once(createInterface(server.stdout), 'line') as [string]
  server.stderr.on('data', (text: Buffer) => { if (/panic|DATA RACE/.test(String(text))) errors.push(String(text)) })
  context.on('weberror', error => errors.push(String(error.error())))
  context.setDefaultTimeout(20_000)
  const page = await context.newPage()
  await page.goto(link)
  const killHost = () => process.kill((JSON.parse(orkas('host', 'status', '--json')) as { pid: number }).pid, 'SIGKILL')
  return { page, context, link, orkas, killHost, root, home, workspace }
}

export async function say(page: Page, text: string) {
  await page.getByRole('textbox', { name: 'Message' }).fill(text)
  await page.keyboard.press('Enter')
}

export const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click()
export const said = (page: Page, text: string) => page.locator('.column > :not(.unseen)').getByText(text)
export const idle = (page: Page) => page.getByRole('button', { name: 'Stop', exact: true }).waitFor({ state: 'detached' })

/** Holds a screen to axe's rules at both widths and in both themes, and saves pictures of it if SCREENSHOTS names a folder. */
export async function inspect(page: Page, name: string) {
  await page.evaluate(axe.source)
  for (const [width, height] of [[390, 800], [1440, 900]] as const) {
    for (const colorScheme of ['dark', 'light'] as const) {
      await page.setViewportSize({ width, height })
      await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' })
      await page.evaluate(() => new Promise(requestAnimationFrame))
      if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${width}-${colorScheme}.png`) })
      if ((width < 1000) !== (colorScheme === 'dark')) continue
      const { violations } = await page.evaluate(() => (window as unknown as { axe: typeof axe }).axe.run({ iframes: false }))
      assert.deepEqual(violations.map(({ id, nodes }) => `${name} at ${width}: ${id}: ${nodes[0]?.html.slice(0, 150)} ${nodes[0]?.failureSummary}`), [])
    }
  }
}
