package main

import "github.com/spf13/cobra"

func syncCommands() []*cobra.Command { return nil }
