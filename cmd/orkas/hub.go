package main

import "github.com/spf13/cobra"

func hubCommands() []*cobra.Command { return nil }
