// Package schedule runs prompts at the times that cron expressions name.
package schedule

import (
	"context"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"orkas/events"
	"orkas/internal/control"
)

// glance is the longest wait between looks at the clock. Timers notice neither sleep nor a clock that is set.
const glance = 15 * time.Second

// Performer sees a run to its end, whether or not it has begun, and says how it came out.
type Performer func(context.Context, control.Schedule, control.Run) (status events.Status, text string)

// Scheduler owns a folder of schedules. It has no goroutine while none of them is active.
type Scheduler struct {
	Dir     string
	Now     func() time.Time
	Perform Performer
	Log     zerolog.Logger

	life    context.Context
	work    sync.WaitGroup
	mu      sync.Mutex
	records map[string]*record
	// performing has the schedule of each conversation that is a run under way.
	performing map[string]control.Schedule
	alarm      *time.Timer
}

// Start carries on the runs that were under way, and begins others until ctx ends.
func (s *Scheduler) Start(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.life, s.performing = ctx, map[string]control.Schedule{}
	var err error
	if s.records, err = loadRecords(s.Dir); err != nil {
		s.Log.Error().Err(err).Msg("schedules cannot be read")
	}
	for _, r := range s.records {
		if r.running() {
			s.perform(r)
		}
	}
	s.review()
}

// Wait returns once the runs have been let go of, after the context has ended.
func (s *Scheduler) Wait() {
	s.mu.Lock()
	if s.alarm != nil {
		s.alarm.Stop()
	}
	s.mu.Unlock()
	s.work.Wait()
}

// Busy reports whether a run is under way or to come.
func (s *Scheduler) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.alarm != nil || len(s.performing) > 0
}

// Grants returns the folders that are open to a conversation because it is a run under way.
func (s *Scheduler) Grants(conversation string) []control.ScheduleGrant {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.performing[conversation].Grants
}

// now has no monotonic reading, with which comparisons would ignore the clock on the wall.
func (s *Scheduler) now() time.Time { return s.Now().Round(0) }

// review begins the runs that are owed, and sets the alarm for its next look. The caller holds mu.
func (s *Scheduler) review() {
	if s.alarm != nil {
		s.alarm.Stop()
		s.alarm = nil
	}
	now, wait, needed := s.now(), glance, false
	for _, r := range s.records {
		if !r.active() || s.life.Err() != nil {
			continue
		}
		needed = true
		if due := r.next(now); due.After(now) {
			wait = min(wait, due.Sub(now))
		} else if !due.IsZero() && !r.running() {
			if err := s.begin(r, control.Run{Conversation: events.NewID(), Due: due, Started: now}); err != nil {
				s.Log.Error().Err(err).Str("schedule", r.Name).Msg("a run cannot be recorded, and so waits")
			}
		}
	}
	if needed {
		s.alarm = time.AfterFunc(wait, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.review()
		})
	}
}

// begin stores a run before anything is spent on it, so that no crash can double it.
func (s *Scheduler) begin(r *record, run control.Run) error {
	run.Status = events.InProgress
	if err := r.change(s.Dir, func(r *record) { r.add(run) }); err != nil {
		return err
	}
	s.perform(r)
	return nil
}

func (s *Scheduler) perform(r *record) {
	if s.life.Err() != nil {
		return
	}
	schedule, run := r.Schedule, r.Runs[0]
	s.performing[run.Conversation] = schedule
	s.work.Go(func() {
		run.Status, run.Text = s.Perform(s.life, schedule, run)
		s.mu.Lock()
		defer s.mu.Unlock()
		if delete(s.performing, run.Conversation); s.life.Err() != nil || s.records[schedule.Name] != r {
			return
		}
		// If this is not stored, the next host finds the same outcome in the journal.
		run.Ended = s.now()
		r.Runs[0] = run
		if err := r.change(s.Dir, func(*record) {}); err != nil {
			s.Log.Error().Err(err).Str("schedule", r.Name).Msg("a run's outcome cannot be recorded")
		}
		s.review()
	})
}
