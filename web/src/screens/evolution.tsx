export function Evolution() {
  return null
}
