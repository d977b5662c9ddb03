export function Permissions() {
  return null
}
