package schedule

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"orkas/events"
	"orkas/internal/control"
)

const maxSchedules = 200

// Add stores a schedule that Prepare has passed. One without a name is named after its prompt.
func (s *Scheduler) Add(schedule control.Schedule) (status control.ScheduleStatus, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &record{Schedule: schedule, Since: s.now()}
	if r.Name == "" {
		r.Name = nameAfter(r.Prompt, func(name string) bool { return s.records[name] != nil })
	}
	if s.records[r.Name] != nil {
		return status, fmt.Errorf("there is a schedule named %s already: choose another name, or remove it first", r.Name)
	} else if len(s.records) >= maxSchedules {
		return status, fmt.Errorf("there are %d schedules already: remove one first", maxSchedules)
	} else if r.calendar, err = parseCalendar(r.Cron, r.Zone); err != nil {
		return status, err
	} else if err := r.change(s.Dir, func(*record) {}); err != nil {
		return status, err
	}
	s.records[r.Name] = r
	s.review()
	return r.status(s.now()), nil
}

// List returns the schedules by name.
func (s *Scheduler) List() []control.ScheduleStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []control.ScheduleStatus{}
	for _, name := range slices.Sorted(maps.Keys(s.records)) {
		list = append(list, s.records[name].status(s.now()))
	}
	return list
}

// with acts on a schedule, and then on what follows from that.
func with[Answer any](s *Scheduler, name string, act func(*record) (Answer, error)) (none Answer, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.records[strings.ToLower(strings.TrimSpace(name))]
	if r == nil {
		return none, fmt.Errorf("there is no schedule named %q: `orkas schedule list` shows them", name)
	}
	defer s.review()
	return act(r)
}

// Remove drops a schedule. Its conversations stay, and a run under way goes on to its end.
func (s *Scheduler) Remove(name string) (control.Nothing, error) {
	return with(s, name, func(r *record) (control.Nothing, error) {
		err := os.RemoveAll(recordPath(s.Dir, r.Name))
		if err == nil {
			delete(s.records, r.Name)
		}
		return control.Nothing{}, err
	})
}

// Pause lets no further run begin by the clock.
func (s *Scheduler) Pause(name string) (control.ScheduleStatus, error) {
	return s.setPaused(name, true)
}

// Resume counts from now on: the times that passed in the pause are not owed.
func (s *Scheduler) Resume(name string) (control.ScheduleStatus, error) {
	return s.setPaused(name, false)
}

func (s *Scheduler) setPaused(name string, paused bool) (control.ScheduleStatus, error) {
	return with(s, name, func(r *record) (control.ScheduleStatus, error) {
		err := r.change(s.Dir, func(r *record) { r.Paused, r.Since = paused, s.now() })
		return r.status(s.now()), err
	})
}

// Run begins a run out of turn, even of a paused schedule.
func (s *Scheduler) Run(order control.RunOrder) (control.Run, error) {
	return with(s, order.Name, func(r *record) (none control.Run, _ error) {
		if i := r.find(order.Conversation); i >= 0 {
			return r.Runs[i], nil
		} else if !events.ValidID(order.Conversation) {
			return none, errors.New("a run needs the id of a new conversation")
		} else if r.running() {
			return none, fmt.Errorf("%s is running already: wait for it, or end it with `orkas stop %s`", r.Name, r.Runs[0].Conversation)
		} else if err := s.begin(r, control.Run{Conversation: order.Conversation, Started: s.now()}); err != nil {
			return none, err
		}
		return r.Runs[0], nil
	})
}

// Runs returns a schedule's latest runs, newest first.
func (s *Scheduler) Runs(name string) ([]control.Run, error) {
	return with(s, name, func(r *record) ([]control.Run, error) { return append([]control.Run{}, r.Runs...), nil })
}

// Forget drops what a run's record quotes from its conversation. The run stays, so that its time is not owed again.
func (s *Scheduler) Forget(conversation string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.records {
		if i := r.find(conversation); i >= 0 && r.problem == nil {
			return r.change(s.Dir, func(r *record) { r.Runs[i].Text = "(the conversation was deleted)" })
		}
	}
	return nil
}
