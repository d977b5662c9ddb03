package replica

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"orkas/internal/control"
	"orkas/internal/hub"
)

const (
	// A request is tried again for patience, which outlasts a cluster's election. Each try may take twice as long as the last.
	patience = 40 * time.Second
	firstTry = 4 * time.Second
	// Up to maxWindow records, of about windowBytes together, are fetched at once.
	maxWindow   = 32
	windowBytes = 1 << 20
	replicas    = 3
)

// JetStream's codes for errors that its client has no name for.
const (
	codeOverLimit     = 10002
	codeUnavailable   = 10008
	codeMaxStreams    = 10027
	codeNotClustered  = 10074
	codeStreamOffline = 10118
	codeWrongSequence = 10164
)

var errOvertaken = errors.New("another device wrote first")

// relay is a group's two streams on a hub: its log, and its invitations.
type relay struct {
	address hub.Address
	group   string
	conn    *nats.Conn
	js      jetstream.JetStream
	log     jetstream.Stream
}

func dial(address hub.Address, group string, ring func()) (*relay, error) {
	conn, err := hub.Dial(address, nats.NoEcho())
	if err != nil {
		return nil, err
	}
	r := &relay{address: address, group: group, conn: conn}
	if r.js, err = jetstream.New(conn); err == nil {
		_, err = conn.Subscribe(r.subject("bell"), func(*nats.Msg) { ring() })
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return r, nil
}

func (r *relay) subject(rest string) string { return "orkas.sync." + r.group + "." + rest }

func (r *relay) logStream() jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: "orkas-log-" + r.group, Subjects: []string{r.subject("log")}, Replicas: replicas}
}

func (r *relay) invitationStream() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: "orkas-invitations-" + r.group, Subjects: []string{r.subject("invitation.*")}, Replicas: replicas, MaxAge: control.MaxInvitationLife,
	}
}

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, api.ErrorCode)
}

// try makes a request, again while the hub gives no answer.
func (r *relay) try(ctx context.Context, request func(context.Context) error) error {
	for deadline, limit := time.Now().Add(patience), firstTry; ; time.Sleep(100 * time.Millisecond) {
		attempt, cancel := context.WithTimeout(ctx, limit)
		err := request(attempt)
		if attempt.Err() != nil {
			limit *= 2
		}
		cancel()
		api, answered := errors.AsType[*jetstream.APIError](err)
		switch {
		case err == nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case hasCode(err, codeMaxStreams):
			return fmt.Errorf("you have as many streams as the hub at %s allows, and a group takes two: `orkas sync leave` on the last device of an old group frees them, or ask the operator for another user", r.address)
		case answered && api.Code == http.StatusServiceUnavailable && !hasCode(err, codeUnavailable), hasCode(err, codeOverLimit):
			return fmt.Errorf("the hub at %s cannot store this (%w): ask its operator for more room; `orkas sync refill` frees what deleted and old data take up", r.address, err)
		case answered && !hasCode(err, codeUnavailable, codeStreamOffline), errors.Is(err, nats.ErrMaxPayload):
			return fmt.Errorf("the hub at %s refused a request (%w): it must let this user create JetStream streams, on %d servers if it is a cluster, and send 1 MiB at once", r.address, err, replicas)
		case time.Now().After(deadline) || r.conn.IsClosed():
			return fmt.Errorf("the hub at %s does not answer (%w): check that it is running, with JetStream", r.address, err)
		}
	}
}

// stream returns one of the two, which it creates if the hub has none.
func (r *relay) stream(ctx context.Context, config jetstream.StreamConfig) (stream jetstream.Stream, err error) {
	err = r.try(ctx, func(ctx context.Context) (err error) {
		if stream, err = r.js.Stream(ctx, config.Name); errors.Is(err, jetstream.ErrStreamNotFound) {
			stream, err = r.js.CreateStream(ctx, config)
		}
		if hasCode(err, codeNotClustered) {
			config.Replicas = 1
			stream, err = r.js.CreateStream(ctx, config)
		}
		return err
	})
	return stream, err
}

// span returns the sequence numbers of the log's first and last messages.
func (r *relay) span(ctx context.Context) (first, last uint64, err error) {
	if r.log, err = r.stream(ctx, r.logStream()); err != nil {
		return 0, 0, err
	}
	return max(r.log.CachedInfo().State.FirstSeq, 1), r.log.CachedInfo().State.LastSeq, nil
}

// get returns nil for a message that is not there.
func (r *relay) get(ctx context.Context, seq uint64) (raw []byte, err error) {
	err = r.try(ctx, func(ctx context.Context) error {
		message, err := r.log.GetMsg(ctx, seq)
		if err == nil {
			raw = message.Data
		} else if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		return err
	})
	return raw, err
}

// read passes visit the messages from first to last, in order.
func (r *relay) read(ctx context.Context, first, last uint64, visit func(seq uint64, raw []byte) error) error {
	for window := 4; first <= last; {
		count := min(uint64(window), last-first+1)
		messages, errs := make([][]byte, count), make([]error, count)
		var fetching sync.WaitGroup
		for i := range count {
			fetching.Go(func() { messages[i], errs[i] = r.get(ctx, first+i) })
		}
		fetching.Wait()
		window = maxWindow
		for i, raw := range messages {
			if errs[i] == nil && raw != nil {
				window, errs[i] = min(window, 1+windowBytes/(len(raw)+1)), visit(first, raw)
			}
			if first++; errs[i] != nil {
				return errs[i]
			}
		}
	}
	return nil
}

// put appends to the log if its last message is still number after.
func (r *relay) put(ctx context.Context, raw []byte, after uint64) error {
	err := r.try(ctx, func(ctx context.Context) error {
		_, err := r.js.Publish(ctx, r.subject("log"), raw, jetstream.WithExpectLastSequence(after))
		if errors.Is(err, jetstream.ErrNoStreamResponse) {
			if _, gone := r.js.Stream(ctx, r.logStream().Name); errors.Is(gone, jetstream.ErrStreamNotFound) {
				return gone
			}
		}
		return err
	})
	if hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence, codeWrongSequence, jetstream.JSErrCodeStreamNotFound) {
		return errOvertaken
	} else if err == nil {
		_ = r.conn.Publish(r.subject("bell"), nil) // a device that misses it looks again by itself
	}
	return err
}

// trim drops the log's messages before seq.
func (r *relay) trim(ctx context.Context, seq uint64) error {
	return r.try(ctx, func(ctx context.Context) error { return r.log.Purge(ctx, jetstream.WithPurgeSequence(seq)) })
}

func (r *relay) drop(ctx context.Context, config jetstream.StreamConfig) error {
	err := r.try(ctx, func(ctx context.Context) error { return r.js.DeleteStream(ctx, config.Name) })
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	return err
}
