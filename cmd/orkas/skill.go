package main

import "github.com/spf13/cobra"

func skillCommands() []*cobra.Command { return []*cobra.Command{trustCommand()} }
