# Prints a line for each order, and then their total: item, quantity, cents and amount.
. lib/price.sh
. lib/money.sh

sold=0 total=0
{
  read -r _
  while IFS=, read -r item cents quantity; do
    cost=$(price "$cents" "$quantity")
    sold=$((sold + quantity)) total=$((total + cost))
    echo "$item,$quantity,$cost,$(money "$cost")"
  done
} <orders.csv
echo "Total,$sold,$total,$(money "$total")"
