import { render } from 'preact'
import { App } from './app'
import { connect, route } from './live'
import { attempt, loadSettings, state, update } from './store'
import './styles/base.css'
import './styles/layout.css'
import './styles/chat.css'
import './styles/board.css'

addEventListener('hashchange', route)
document.addEventListener('visibilitychange', connect)
addEventListener('keydown', event => {
  if (event.key === 'Escape' && state.drawer) update({ drawer: false })
  if (event.key !== 'k' || !event.ctrlKey && !event.metaKey) return
  event.preventDefault()
  update({ overlay: state.overlay ? undefined : { kind: 'palette' } })
})

route()
attempt(loadSettings())
render(<App />, document.body)
