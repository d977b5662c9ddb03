# Checks the till: all of it, or only `price` or `money`.
. lib/price.sh
. lib/money.sh

only=$1 passed=0 failed=0
expect() {
  local want=$1 got
  shift
  [ "${only:-$1}" = "$1" ] || return 0
  got=$("$@")
  if [ "$got" = "$want" ]; then
    echo "ok    $* = $got"
    passed=$((passed + 1))
  else
    echo "FAIL  $* = $got, not $want"
    failed=$((failed + 1))
  fi
}

expect 500 price 250 2
expect 2700 price 250 12
expect 4500 price 250 20
expect '$12.50' money 1250
expect '$3.05' money 305
expect '$7.00' money 700

echo "$passed passed, $failed failed"
[ "$failed" = 0 ]
