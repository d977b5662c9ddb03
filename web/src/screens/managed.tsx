export function Managed() {
  return null
}
