export function ExternalAgents() {
  return null
}
