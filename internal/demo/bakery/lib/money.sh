# money CENTS prints an amount for a receipt.
money() {
  printf '$%d.%d\n' $(($1 / 100)) $(($1 % 100))
}
