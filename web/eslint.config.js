import typescript from 'typescript-eslint'

export default typescript.config({ ignores: ['*.js'] }, typescript.configs.recommendedTypeChecked, {
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    eqeqeq: 'error',
    '@typescript-eslint/no-floating-promises': ['error', { allowForKnownSafeCalls: [{ from: 'package', package: 'node:test', name: 'test' }] }],
    'no-restricted-syntax': ['error', { selector: '[name=/^(dangerouslySetInner|inner|outer|insertAdjacent)HTML$/]', message: 'Text stays text: build nodes.' }],
  },
})
