package main

import "github.com/spf13/cobra"

func connectorCommands() []*cobra.Command { return nil }
