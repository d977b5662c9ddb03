package web

import (
	"net/http"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
)

func (s *server) scheduleRoutes() routes {
	const one = "/api/schedules/{name}"
	return routes{
		"GET /api/schedules": query(func(r *http.Request) ([]control.ScheduleStatus, error) {
			return client.Call(r.Context(), s.client, control.ListSchedules, control.Nothing{})
		}),
		"POST /api/schedules":     exchange(s.addSchedule),
		"DELETE " + one:           onSchedule(s, control.RemoveSchedule),
		"GET " + one + "/runs":    onSchedule(s, control.ListRuns),
		"POST " + one + "/pause":  onSchedule(s, control.PauseSchedule),
		"POST " + one + "/resume": onSchedule(s, control.ResumeSchedule),
		"POST " + one + "/run": query(func(r *http.Request) (control.Run, error) {
			return client.Call(r.Context(), s.client, control.RunSchedule, control.RunOrder{Name: r.PathValue("name"), Conversation: events.NewID()})
		}),
	}
}

func onSchedule[Answer any](s *server, call control.Call[string, Answer]) handler {
	return query(func(r *http.Request) (Answer, error) {
		return client.Call(r.Context(), s.client, call, r.PathValue("name"))
	})
}

func (s *server) addSchedule(r *http.Request, schedule control.Schedule) (added control.ScheduleStatus, err error) {
	schedule.Environ = s.Environ
	schedule.Workspace, err = s.realFolder(schedule.Workspace)
	for i := 0; i < len(schedule.Grants) && err == nil; i++ {
		schedule.Grants[i].Path, err = s.realFolder(schedule.Grants[i].Path)
	}
	if err != nil {
		return added, err
	}
	return client.Call(r.Context(), s.client, control.AddSchedule, schedule)
}
