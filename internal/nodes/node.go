// Package nodes has workers run on other machines.
package nodes

// Node is what a machine offers.
type Node struct{}
