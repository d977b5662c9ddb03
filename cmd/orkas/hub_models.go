package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strconv"

	"github.com/spf13/cobra"

	"orkas/internal/gateway"
	"orkas/internal/home"
	"orkas/internal/hub"
)

// modelFlags say which models a hub serves.
type modelFlags struct {
	text, image []string
	listen      string
	// gateway and url are set once they are served.
	gateway *gateway.Gateway
	url     string
}

func addModelFlags(cmd *cobra.Command) *modelFlags {
	f := &modelFlags{}
	cmd.Flags().StringArrayVar(&f.text, "model", nil, "serve `[NAME=]provider/model` to users as managed/NAME, or managed/default; more of one name are its fallbacks")
	cmd.Flags().StringArrayVar(&f.image, "image-model", nil, "draw users' pictures with this `provider/model`; more are its fallbacks")
	cmd.Flags().StringVar(&f.listen, "model-listen", "", "the `HOST:PORT` to serve them on (default the port after --listen's)")
	return f
}

// offer serves the models, if there are any.
func (f *modelFlags) offer(h *hub.Hub, o hub.Options) error {
	if len(f.text)+len(f.image) == 0 && f.listen == "" {
		return nil
	}
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	reach, err := services(dir)
	if err != nil {
		return err
	}
	models, err := gateway.ChooseModels(reach, f.text, f.image)
	if err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(o.Listen) // the hub listens on it
	if number, _ := strconv.Atoi(port); number != 0 {
		port = strconv.Itoa(number + 1)
	}
	f.gateway, f.url, err = gateway.Offer(h, gateway.BooksOf(o.Folder), models, cmp.Or(f.listen, net.JoinHostPort(host, port)), o.Log)
	return err
}

// settle follows the hub's closing, and returns once the last usage is recorded.
func (f *modelFlags) settle() {
	if f.gateway != nil {
		f.gateway.Wait()
	}
}

func hubQuotaCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "quota", Short: "See and set how much of the hub's models each user may use in a month"}
	list := &cobra.Command{Use: "list", Short: "List each user's quota and usage", Args: cobra.NoArgs}
	asJSON := jsonFlag(list)
	list.RunE = withHubFolder(func(_ context.Context, folder hub.Folder, _ []string) error {
		users, err := folder.Users()
		rows := make([]gateway.Standing, len(users))
		for i := 0; i < len(users) && err == nil; i++ {
			rows[i], err = gateway.BooksOf(folder).Standing(users[i])
		}
		if err != nil {
			return err
		}
		return printRows(*asJSON, rows, "The hub has no users: `orkas hub user add NAME` adds one.", "USER\tMONTH\tTOKENS\tIMAGES", func(s gateway.Standing) []string {
			return []string{s.User, s.Month, fmt.Sprint(s.Used.Tokens, " of ", s.Quota.Tokens), fmt.Sprint(s.Used.Images, " of ", s.Quota.Images)}
		})
	})
	set := &cobra.Command{Use: "set [USER]", Short: "Set a user's quota, or without USER that of all who have none", Args: cobra.MaximumNArgs(1)}
	tokens := set.Flags().Int64("tokens", 0, "allow `N` tokens a month, in and out")
	images := set.Flags().Int64("images", 0, "allow `N` images a month")
	set.MarkFlagsOneRequired("tokens", "images")
	set.RunE = withHubFolder(func(_ context.Context, folder hub.Folder, args []string) error {
		var limits gateway.Limits
		if min(*tokens, *images) < 0 {
			return usageError("a quota must be 0 or more")
		} else if set.Flags().Changed("tokens") {
			limits.Tokens = tokens
		}
		if set.Flags().Changed("images") {
			limits.Images = images
		}
		return setQuota(folder, args, limits)
	})
	cmd.AddCommand(list, set, &cobra.Command{
		Use: "unset [USER]", Short: "Put a quota back to the default", Args: cobra.MaximumNArgs(1),
		RunE: withHubFolder(func(_ context.Context, folder hub.Folder, args []string) error {
			return setQuota(folder, args, gateway.Limits{})
		}),
	})
	return cmd
}

func setQuota(folder hub.Folder, args []string, limits gateway.Limits) (err error) {
	user := hub.User{Account: gateway.Everyone}
	if len(args) > 0 {
		if user, err = folder.User(args[0]); err != nil {
			return err
		}
	}
	return gateway.BooksOf(folder).SetQuota(user.Account, limits)
}
