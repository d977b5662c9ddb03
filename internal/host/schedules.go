package host

import (
	"errors"
	"time"

	"orkas/actors/floor"
	"orkas/events"
	"orkas/internal/control"
	"orkas/internal/nodes"
	"orkas/internal/schedule"
	"orkas/sandbox"
)

func (h *Host) schedulesFeature() feature {
	scheduler := &schedule.Scheduler{Dir: h.Home.Schedules(), Now: time.Now, Perform: schedule.AsConversation(h.Home), Log: h.Log}
	return feature{
		start: func() error {
			scheduler.Start(h.leaving)
			return h.serveSchedules(scheduler)
		},
		busy:   scheduler.Busy,
		stop:   scheduler.Wait,
		forget: scheduler.Forget,
		join: func(s *sitting, _ *control.Terminal) (part, error) {
			for _, grant := range scheduler.Grants(s.terms.Conversation) {
				s.grants = append(s.grants, sandbox.Grant(grant))
			}
			return part{}, nil
		},
	}
}

func (h *Host) serveSchedules(scheduler *schedule.Scheduler) error {
	return errors.Join(
		serve(h, control.AddSchedule, func(s control.Schedule) (control.ScheduleStatus, error) {
			if err := h.rehearse(&s); err != nil {
				return control.ScheduleStatus{}, err
			}
			return scheduler.Add(s)
		}),
		serve(h, control.ListSchedules, func(control.Nothing) ([]control.ScheduleStatus, error) {
			list := scheduler.List()
			for _, s := range list {
				h.markBlocked(s.Last)
			}
			return list, nil
		}),
		serve(h, control.ListRuns, func(name string) ([]control.Run, error) {
			runs, err := scheduler.Runs(name)
			if len(runs) > 0 {
				h.markBlocked(&runs[0])
			}
			return runs, err
		}),
		serve(h, control.RemoveSchedule, scheduler.Remove),
		serve(h, control.PauseSchedule, scheduler.Pause),
		serve(h, control.ResumeSchedule, scheduler.Resume),
		serve(h, control.RunSchedule, scheduler.Run),
	)
}

// rehearse prepares a schedule, and finds now what would keep its first run from starting.
func (h *Host) rehearse(s *control.Schedule) error {
	team, _, err := nodes.Team(h.Home, s.Workspace)
	if err != nil {
		return err
	}
	if err := schedule.Prepare(h.leaving, h.Home, team, s); err != nil {
		return err
	}
	terminal, err := schedule.Terminal(h.Home, *s)
	if err != nil {
		return err
	}
	return (&sitting{home: h.Home, terms: floor.Terms{Conversation: events.NewID()}}).furnish(h.leaving, nil, &terminal)
}

func (h *Host) markBlocked(run *control.Run) {
	if run != nil && run.Status == events.InProgress {
		if listing, _ := h.find(control.Query{ID: run.Conversation}); listing.State == control.Waiting {
			run.Status = events.Blocked
		}
	}
}
