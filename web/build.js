// Writes the bundle that the binary embeds or, with --check, fails unless that is current.
import { readFileSync, readdirSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { build } from 'esbuild'

const outdir = '../internal/web/dist'
const { outputFiles, metafile } = await build({
  entryPoints: { page: 'src/main.tsx' }, outdir, bundle: true, minify: true, format: 'esm', write: false, metafile: true,
  target: ['chrome120', 'firefox128', 'safari17.5'], legalComments: 'none', banner: { js: '// Built from web/. The licences of its libraries are in licences.txt.' },
})
const libraries = new Set(Object.keys(metafile.inputs).flatMap(path => /^node_modules\/[^/]+/.exec(path) ?? []))
const licences = [...libraries].sort().map(folder =>
  `== ${folder.split('/')[1]} ==\n\n${readFileSync(`${folder}/${readdirSync(folder).find(name => /^licen[cs]e/i.test(name))}`, 'utf8')}`)

for (const { path, text } of [...outputFiles, { path: resolve(outdir, 'licences.txt'), text: licences.join('\n') }]) {
  if (!process.argv.includes('--check')) writeFileSync(path, text)
  else if (readFileSync(path, 'utf8') !== text) throw new Error(`${path} is not current: run make page`)
}
