package main

import "github.com/spf13/cobra"

func recallCommands() []*cobra.Command { return nil }
