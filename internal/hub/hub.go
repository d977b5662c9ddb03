// Package hub is a small relay between a user's machines: a NATS server with
// JetStream and an account for each user. It also has the way to dial one.
package hub

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
)

// Options are a hub's settings.
type Options struct {
	Folder Folder
	// Listen is host:port, where port 0 takes a free one.
	Listen string
	// Advertise is the host, or host:port, that users' URLs have, if not the one listened on.
	Advertise string
	// TLS asks for it on loopback too. Without CertFile and KeyFile the hub makes a certificate, which URLs pin.
	TLS               bool
	CertFile, KeyFile string
	Log               zerolog.Logger
}

// Hub is a running relay.
type Hub struct {
	options Options
	host    string
	port    int
	// password is the operator's, for this run only.
	password    string
	certificate *tls.Certificate
	public      Address

	lock *flock.Flock
	nats *server.Server
	conn *nats.Conn
	// closers end what ServeHTTP began.
	closers []io.Closer

	reloading sync.Mutex
	accounts  atomic.Pointer[map[string]User]
	// guestChanges has a *rate.Limiter for each account that has made any.
	guestChanges sync.Map
}

// Start returns once the hub serves.
func Start(o Options) (*Hub, error) {
	listen, err := resolve(o.Listen)
	if err != nil {
		return nil, err
	}
	h := &Hub{options: o, host: listen.IP.String(), port: cmp.Or(listen.Port, server.RANDOM_PORT), password: rand.Text(), lock: flock.New(o.Folder.path("hub.lock"))}
	starting, err := o.Folder.startLock()
	if err != nil {
		return nil, err
	}
	defer starting.Close()
	if free, err := h.lock.TryLock(); !free {
		return nil, cmp.Or(err, fmt.Errorf("a hub is running from %s already: stop it, or give this one another --dir", o.Folder))
	}
	if err = h.secure(listen.IP); err == nil {
		err = h.serve()
	}
	if err == nil {
		err = h.announce(listen.IP)
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

func resolve(listen string) (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil || listen == "" {
		return nil, fmt.Errorf("%q is not an address to listen on: give HOST:PORT, such as 127.0.0.1:4222 or :4222", listen)
	} else if address.IP == nil {
		address.IP = net.IPv4zero
	}
	return address, nil
}

func (h *Hub) secure(ip net.IP) error {
	o := h.options
	if ip.IsLoopback() && !o.TLS && o.CertFile == "" && (o.Advertise == "" || onLoopback(withPort(o.Advertise, defaultPort))) {
		return nil
	}
	certificate, err := o.certificate()
	h.certificate = &certificate
	return err
}

func withPort(address, port string) string {
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address
	}
	return net.JoinHostPort(strings.Trim(address, "[]"), port)
}

func (h *Hub) serve() error {
	err := h.options.Folder.update(func(users []User) ([]User, error) {
		if indexOf(users, Owner) < 0 {
			users = append(users, newUser(Owner, DefaultStorage))
		}
		return users, nil
	})
	if err != nil {
		return err
	}
	options, err := h.load()
	if err != nil {
		return err
	} else if h.nats, err = server.NewServer(options); err != nil {
		return err
	}
	log := &natsLogger{log: h.options.Log}
	h.nats.SetLogger(log, false, false)
	h.nats.Start()
	if fatal := log.fatal.Load(); fatal != nil {
		return fmt.Errorf("the hub cannot start (%s): check --listen and --dir", *fatal)
	}
	if h.conn, err = nats.Connect("", nats.InProcessServer(h.nats), nats.UserInfo(operator, h.password), nats.Timeout(askTimeout)); err != nil {
		return err
	}
	_, err = h.conn.Subscribe(servicePrefix+reloadService, func(m *nats.Msg) { respond(m, struct{}{}, h.reload()) })
	return errors.Join(err, Answer(h, "admit", h.admit), Answer(h, "dismiss", h.dismiss))
}

func (h *Hub) load() (*server.Options, error) {
	users, err := h.options.Folder.Users()
	if err != nil {
		return nil, err
	}
	accounts := make(map[string]User, len(users))
	for _, u := range users {
		accounts[u.Account] = u
	}
	h.accounts.Store(&accounts)
	return h.serverOptions(users)
}

func (h *Hub) reload() error {
	h.reloading.Lock()
	defer h.reloading.Unlock()
	// NATS gives an account its service imports only at the reload after the one that adds it.
	for grew := true; grew; {
		before := *h.accounts.Load()
		options, err := h.load()
		if err != nil {
			return err
		} else if err := h.nats.ReloadOptions(options); err != nil {
			return err
		}
		grew = false
		for account := range *h.accounts.Load() {
			grew = grew || before[account].Account == ""
		}
	}
	return nil
}

func (h *Hub) announce(ip net.IP) error {
	port, local, name := strconv.Itoa(h.nats.Addr().(*net.TCPAddr).Port), ip.String(), ip.String()
	if ip.IsUnspecified() {
		name, _ = os.Hostname()
		local = "127.0.0.1"
	}
	h.public = Address{Servers: []string{withPort(cmp.Or(h.options.Advertise, name, local), port)}, TLS: h.certificate != nil}
	own := Address{Servers: []string{net.JoinHostPort(local, port)}, User: operator, Password: h.password}
	if h.certificate != nil {
		own.Pin = pinOf(h.certificate.Leaf)
	}
	if h.options.CertFile == "" { // the operator's is checked by its name, and may be renewed
		h.public.Pin = own.Pin
	}
	return h.options.Folder.announce(serving{Public: h.public, Operator: own})
}

// Close stops the hub.
func (h *Hub) Close() {
	for _, c := range h.closers {
		_ = c.Close()
	}
	if h.conn != nil {
		h.conn.Close()
	}
	if h.nats != nil {
		h.nats.Shutdown()
		h.nats.WaitForShutdown()
	}
	_ = h.lock.Close() // the process's end would release it too
}

// natsLogger passes on faults, and keeps the one that stopped the server from starting.
type natsLogger struct {
	log   zerolog.Logger
	fatal atomic.Pointer[string]
}

func (*natsLogger) Noticef(string, ...any)              {}
func (*natsLogger) Debugf(string, ...any)               {}
func (*natsLogger) Tracef(string, ...any)               {}
func (*natsLogger) Warnf(string, ...any)                {}
func (l *natsLogger) Errorf(format string, args ...any) { l.log.Warn().Msgf(format, args...) }
func (l *natsLogger) Fatalf(format string, args ...any) {
	l.fatal.Store(new(fmt.Sprintf(format, args...)))
}
