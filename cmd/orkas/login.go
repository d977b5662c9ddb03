package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"orkas/internal/config"
	"orkas/internal/display"
	"orkas/internal/gateway"
	"orkas/internal/home"
)

func loginCommand() *cobra.Command {
	login := &cobra.Command{
		Use: "login [URL]", Short: "Use a hub's models as managed/default, with no key; without URL, show the login and its quota", Args: cobra.MaximumNArgs(1),
		Long: "Use a hub's models as managed/default, with no key. URL is yours from the hub's operator, or - to read it\nfrom standard input. Without it, show the login and its quota.",
	}
	asJSON := jsonFlag(login)
	login.RunE = withHome(func(ctx context.Context, dir home.Home, args []string) error {
		status, err := logIn(ctx, dir, args)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(status)
		}
		text := fmt.Sprintf("Logged in as %s at %s.\nModels: %s\nTokens this month: %d of %d", status.User, status.BaseURL, strings.Join(status.Models, ", "), status.Used.Tokens, status.Quota.Tokens)
		if status.Images {
			text += fmt.Sprintf("\nImages this month: %d of %d", status.Used.Images, status.Quota.Images)
		}
		return printLine(os.Stdout, []byte(display.Safe(text)))
	})
	return login
}

func logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use: "logout", Short: "Forget the login to a hub's models", Args: cobra.NoArgs,
		RunE: withHome(func(_ context.Context, dir home.Home, _ []string) error { return config.ForgetLogin(dir) }),
	}
}

func logIn(ctx context.Context, dir home.Home, args []string) (gateway.Status, error) {
	if len(args) == 0 {
		return gateway.Check(ctx, dir, os.Environ())
	}
	url, err := secretArgument(args[0])
	if err != nil {
		return gateway.Status{}, err
	}
	return gateway.LogIn(ctx, dir, os.Environ(), url)
}
