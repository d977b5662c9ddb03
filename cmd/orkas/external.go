package main

import "github.com/spf13/cobra"

func externalCommands() []*cobra.Command { return nil }
