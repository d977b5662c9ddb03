package main

import "github.com/spf13/cobra"

func connectorCommands() []*cobra.Command { return []*cobra.Command{permissionCommand()} }
