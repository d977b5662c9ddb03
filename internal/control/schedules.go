package control

import (
	"time"

	"orkas/events"
)

// The calls about schedules. Those that take a string take a schedule's name.
const (
	AddSchedule    Call[Schedule, ScheduleStatus]  = "schedule-add"
	ListSchedules  Call[Nothing, []ScheduleStatus] = "schedule-list"
	RemoveSchedule Call[string, Nothing]           = "schedule-remove"
	PauseSchedule  Call[string, ScheduleStatus]    = "schedule-pause"
	ResumeSchedule Call[string, ScheduleStatus]    = "schedule-resume"
	RunSchedule    Call[RunOrder, Run]             = "schedule-run"
	// ListRuns answers newest first.
	ListRuns Call[string, []Run] = "schedule-runs"
)

// Schedule is a prompt, when to run it, and what each run is given.
type Schedule struct {
	Name      string  `json:"name"`
	Cron      string  `json:"cron"`
	Zone      string  `json:"time_zone"`
	Prompt    string  `json:"prompt"`
	Agent     string  `json:"agent,omitempty"`
	Workspace string  `json:"workspace"`
	Model     string  `json:"model,omitempty"`
	Approve   Approve `json:"approve"`
	// PatienceSeconds is how long a request for approval or a question waits for the user.
	PatienceSeconds float64         `json:"answer_timeout_s"`
	Budget          events.Budget   `json:"budget"`
	Grants          []ScheduleGrant `json:"grants,omitempty"`
	// Environ is the whole terminal's in a request to add, and only its harmless part once stored.
	Environ []string `json:"environ,omitempty"`
	Paused  bool     `json:"paused"`
}

// ScheduleGrant is a folder that is open to one schedule's runs.
type ScheduleGrant struct {
	Path     string `json:"path"`
	ReadOnly bool   `json:"read_only"`
}

// ScheduleStatus is a schedule without its environment, and how it stands.
type ScheduleStatus struct {
	Schedule
	Next time.Time `json:"next,omitzero"`
	Last *Run      `json:"last_run,omitempty"`
	// Problem is why it cannot run.
	Problem string `json:"problem,omitempty"`
}

// RunOrder starts a run out of turn, once however often it is sent.
type RunOrder struct {
	Name         string `json:"name"`
	Conversation string `json:"conversation"`
}

// Run is one run of a schedule. It is InProgress, or Blocked while it waits for the user, until it has Ended.
type Run struct {
	Conversation string `json:"conversation"`
	// Due is the time that it stands for, and zero for a run that the user asked for.
	Due     time.Time     `json:"due,omitzero"`
	Started time.Time     `json:"started"`
	Ended   time.Time     `json:"ended,omitzero"`
	Status  events.Status `json:"status"`
	// Text is the start of the answer, or why there is none.
	Text string `json:"text,omitempty"`
}
