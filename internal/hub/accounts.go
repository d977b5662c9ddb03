package hub

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// What each user may have, besides their storage.
const (
	maxConnections   = 512
	maxSubscriptions = 10_000
	maxStreams       = 64
	// maxConsumers is for each stream, as NATS counts them.
	maxConsumers = 16
)

// operator is the hub's own account and its one login. No user's name starts with an underscore.
const operator = "_hub"

// serverOptions go through NATS's configuration language, the only way to give an account limits that survive a reload.
func (h *Hub) serverOptions(users []User) (*server.Options, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "accounts {\n%q {users: [{user: %[1]q, password: %q}], exports: [{service: %q}]}\n", operator, h.password, callPrefix+">")
	for _, u := range users {
		fmt.Fprintf(&text, "%q {\nusers: [\n{user: %q, password: %q}\n", u.Account, u.Name, u.Password)
		for _, g := range u.Guests {
			fmt.Fprintf(&text, "{user: %q, password: %q, permissions: %s}\n", guestLogin(u.Name, g.Name), g.Password, g.Permissions())
		}
		fmt.Fprintf(&text, "]\nimports: [{service: {account: %q, subject: %q}, to: %q}]\n", operator, callPrefix+u.Account+".*", servicePrefix+"*")
		fmt.Fprintf(&text, "limits: {max_connections: %d, max_subscriptions: %d}\n", maxConnections, maxSubscriptions)
		fmt.Fprintf(&text, "jetstream: {max_memory: 0, max_file: %d, max_streams: %d, max_consumers: %d}\n}\n", u.Storage, maxStreams, maxConsumers)
	}
	options := &server.Options{}
	if err := options.ProcessConfigString(text.String() + "}\n"); err != nil {
		return nil, fmt.Errorf("%s cannot be used (%w): restore it from a backup", h.options.Folder.path("users.json"), err)
	}
	options.Host, options.Port, options.NoSigs = h.host, h.port, true
	options.AuthTimeout, options.PingInterval = dialTimeout.Seconds(), 20*time.Second
	options.JetStream, options.StoreDir, options.SyncAlways = true, string(h.options.Folder), true
	// Users' limits may add up to more than the disk, since few fill theirs.
	options.JetStreamMaxStore, options.JetStreamMaxMemory = math.MaxInt64, 1<<20
	if h.certificate != nil {
		options.TLSConfig, options.TLSTimeout = h.tlsConfig(), dialTimeout.Seconds()
	}
	return options, nil
}

func (h *Hub) tlsConfig() *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{*h.certificate}, MinVersion: tls.VersionTLS12}
}

// Permissions are the guest's, as a NATS server's configuration has them.
func (g Guest) Permissions() string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(map[string][]string{"publish": g.Publish, "subscribe": g.Subscribe}) // strings always encode
	return strings.TrimSpace(text.String())
}
