package nodes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"orkas/events"
)

// claimBeats is how long a slot is kept for an offer whose desktop has not answered.
const claimBeats = 6

// Job is one attempt at a task, as the node has it.
type Job struct {
	Assignment
	// Conversation stands for the task on this machine.
	Conversation string

	route  route
	server *Server
	inbox  chan frame
	cursor *cursor
	vigil  vigil
	feed   feed
	// assigned is set once Assignment has come, and hired once its past has too.
	assigned, hired bool
}

func (s *Server) newJob(r route, patience int) *Job {
	return &Job{Conversation: r.task, route: r, server: s, inbox: make(chan frame, inboxSize), cursor: newCursor(s.conn, s.Key, r.subject(say)), vigil: newVigil(patience)}
}

// run returns once the attempt is over and nothing of it is at work.
func (j *Job) run() {
	s := j.server
	ctx, cancel := context.WithCancelCause(s.life)
	var crew sync.WaitGroup
	reason := j.follow(ctx, func() {
		s.log.Info().Str("agent", j.route.agent).Str("task", j.route.task).Msg("took a task")
		crew.Go(func() {
			if err := s.hire(ctx, j); err != nil {
				cancel(fmt.Errorf("could not work on the task (%w)", err))
			}
		})
	})
	cancel(nil)
	crew.Wait()
	if reason != nil {
		s.Key.end(s.conn, j.route.subject(say), reason.Error())
	}
	if j.assigned {
		s.log.Info().Str("agent", j.route.agent).Str("task", j.route.task).Err(reason).Msg("left a task")
	}
}

// follow returns nil if the desktop ends the attempt, and otherwise what this node did, to follow its name.
func (j *Job) follow(ctx context.Context, hire func()) error {
	beats := time.NewTicker(beat)
	defer beats.Stop()
	for j.cursor.beat(); ; {
		select {
		case <-ctx.Done():
			if j.server.life.Err() != nil {
				return errors.New("was stopped")
			}
			return context.Cause(ctx)
		case <-beats.C:
			if j.vigil.tick(j.server.conn.IsConnected()); j.vigil.dead() || j.vigil.hopeless() || !j.assigned && j.vigil.silent > claimBeats {
				return errors.New("lost touch with the desktop")
			}
			j.cursor.beat()
		case f := <-j.inbox:
			if j.vigil.heard(); f.signal == over {
				return nil
			} else if err := j.receive(f); err != nil {
				return fmt.Errorf("could not read the task (%w)", err)
			}
			if !j.hired && j.assigned && j.feed.length() >= j.Past {
				j.hired = true
				hire()
			}
		}
	}
}

func (j *Job) receive(f frame) error {
	lines, err := j.cursor.receive(f)
	for _, raw := range lines {
		if j.assigned {
			e, err := events.Decode(raw)
			if err != nil {
				return err
			}
			j.feed.add(e)
			continue
		}
		if err := json.Unmarshal(raw, &j.Assignment); err != nil || j.Protocol != protocol || j.Place.Name != j.route.agent {
			return errors.New("it comes from another version of Orkas: install the same on both machines")
		}
		j.assigned = true
	}
	return err
}
