# price CENTS QUANTITY prints what one line of an order costs.
price() {
  local total=$(($1 * $2))
  if [ "$2" -gt 12 ]; then
    total=$((total * 90 / 100))
  fi
  echo "$total"
}
