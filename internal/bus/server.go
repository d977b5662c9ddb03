// Package bus is the embedded NATS server that carries the group chat, and the
// cursors that make its lossy delivery exact.
package bus

import (
	"crypto/rand"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"orkas/events"
	"orkas/internal/control"
)

// The NATS users that may connect from outside the host.
const (
	ClientUser   = "client"
	ObserverUser = "observer"
	hostUser     = "host"
)

const (
	teamAccount     = "team"
	observerAccount = "observers"
	maxPayload      = events.MaxProposalBytes + 1<<20
)

// Passwords are those of ClientUser and ObserverUser.
type Passwords struct{ Client, Observer string }

// Server is a NATS server without a port of its own.
type Server struct {
	nats   *server.Server
	visits atomic.Uint64
	// Conn is the host's connection, which all of its actors share.
	Conn *nats.Conn
}

// Start starts the server and connects the host to it.
func Start(passwords Passwords, log zerolog.Logger) (*Server, error) {
	hostPassword := rand.Text()
	opts, err := options(passwords, hostPassword)
	if err != nil {
		return nil, err
	}
	embedded, err := server.NewServer(opts)
	if err != nil {
		return nil, err
	}
	embedded.SetLogger(natsLogger{log}, false, false)
	embedded.Start()

	conn, err := nats.Connect("", nats.InProcessServer(embedded), nats.UserInfo(hostUser, hostPassword),
		nats.Timeout(time.Minute), nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn().Err(err).Msg("bus") }))
	if err != nil {
		embedded.Shutdown()
		return nil, err
	}
	return &Server{nats: embedded, Conn: conn}, nil
}

func options(passwords Passwords, hostPassword string) (*server.Options, error) {
	// Observers are in an account that imports only what they may read, so
	// that even a subscription to ">" shows nothing else.
	team, observers := server.NewAccount(teamAccount), server.NewAccount(observerAccount)
	public := []string{events.EventSubject(events.All), events.LiveSubject(events.All)}
	for _, subject := range public {
		if err := errors.Join(team.AddStreamExport(subject, nil), observers.AddStreamImport(team, subject, "")); err != nil {
			return nil, err
		}
	}
	return &server.Options{
		DontListen: true, NoSigs: true, NoSystemAccount: true, MaxClosedClients: 1,
		MaxPayload: maxPayload, MaxPending: 2 * maxPayload,
		AuthTimeout: time.Minute.Seconds(),
		// The bridge cuts off a guest that stalls. A short deadline here would cut off the host itself when it is busy.
		WriteDeadline: time.Minute, NoFastProducerStall: true,
		Accounts: []*server.Account{team, observers},
		Users: []*server.User{
			{Username: hostUser, Password: hostPassword, Account: team},
			{Username: ClientUser, Password: passwords.Client, Account: team, Permissions: &server.Permissions{
				Publish:   &server.SubjectPermission{Allow: []string{events.SaySubject(events.All, events.User), control.Subjects}},
				Subscribe: &server.SubjectPermission{Allow: append(public, events.AttendSubject(events.All), nats.InboxPrefix+">")},
			}},
			{Username: ObserverUser, Password: passwords.Observer, Account: observers, Permissions: &server.Permissions{
				Publish: &server.SubjectPermission{Deny: []string{">"}},
			}},
		},
	}, nil
}

// Serve speaks NATS on each connection that listener accepts, until it is closed.
func (s *Server) Serve(listener net.Listener) {
	Bridge(listener, func() (net.Conn, error) {
		s.visits.Add(1)
		return s.nats.InProcessConn()
	})
}

// Guests counts the connections from outside the host: those open now, and all so far.
func (s *Server) Guests() (present int, total uint64) {
	return s.nats.NumClients() - 1, s.visits.Load()
}

// Attended reports whether a client has a person to put a conversation's questions to.
func (s *Server) Attended(conversation string) bool {
	account, err := s.nats.LookupAccount(teamAccount)
	return err == nil && account.SubscriptionInterest(events.AttendSubject(conversation))
}

// Close delivers what has been published and stops the server.
func (s *Server) Close() {
	_ = s.Conn.FlushTimeout(time.Second) // best effort: readers catch up from the journal
	s.Conn.Close()
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
}

// natsLogger passes on faults only: traces would hold what the control subject carries.
type natsLogger struct{ log zerolog.Logger }

func (natsLogger) Noticef(string, ...any)              {}
func (natsLogger) Debugf(string, ...any)               {}
func (natsLogger) Tracef(string, ...any)               {}
func (natsLogger) Warnf(string, ...any)                {}
func (l natsLogger) Errorf(format string, args ...any) { l.log.Warn().Msgf(format, args...) }
func (l natsLogger) Fatalf(format string, args ...any) { l.log.Error().Msgf(format, args...) }
