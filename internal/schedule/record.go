package schedule

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"orkas/events"
	"orkas/internal/control"
	"orkas/internal/home"
)

const (
	keptRuns = 100
	// coverage is how far back a run stands in for the times that were missed before it. It has a bound
	// so that one run under a clock that was far ahead does not silence the schedule until then.
	coverage = 3 * time.Hour
)

// record is a schedule as it is stored.
type record struct {
	control.Schedule
	// Since is the time up to which nothing is owed.
	Since time.Time `json:"since"`
	// Runs is newest first.
	Runs []control.Run `json:"runs"`
	// Folder is where it was last stored, which tells a copy from the original.
	Folder string `json:"folder"`

	calendar calendar
	// problem is why the file cannot be used.
	problem error
}

func loadRecords(dir string) (map[string]*record, error) {
	records := map[string]*record{}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok && validName(name) {
			records[name] = loadRecord(dir, name)
		}
	}
	return records, err
}

func recordPath(dir, name string) string { return filepath.Join(dir, name+".json") }

func loadRecord(dir, name string) *record {
	r := &record{}
	raw, err := home.Read(recordPath(dir, name))
	if err == nil {
		err = json.Unmarshal(raw, r)
	}
	if err == nil {
		r.calendar, err = parseCalendar(r.Cron, r.Zone)
	}
	if r.Name = name; err != nil {
		r.problem = fmt.Errorf("%s cannot be used (%w): remove the schedule, and add it again", recordPath(dir, name), err)
	} else if r.copied(dir) {
		if r.Paused = true; r.running() {
			r.Runs[0].Ended, r.Runs[0].Status, r.Runs[0].Text = r.Runs[0].Started, events.Stopped, "it was left to the home that this one is a copy of"
		}
	}
	return r
}

// copied reports whether the record is a copy, such as a backup's, of one that is still there to do the runs.
func (r *record) copied(dir string) bool {
	original, err := os.Stat(recordPath(cmp.Or(r.Folder, dir), r.Name))
	self, _ := os.Stat(recordPath(dir, r.Name))
	return err == nil && !os.SameFile(original, self)
}

// change stores the record as edit leaves it, or else leaves it as it was.
func (r *record) change(dir string, edit func(*record)) error {
	changed := *r
	changed.Runs, changed.Folder = slices.Clone(r.Runs), dir
	edit(&changed)
	raw, err := json.MarshalIndent(changed, "", "  ")
	if err = errors.Join(r.problem, err, os.MkdirAll(dir, 0o700)); err == nil {
		err = home.Replace(recordPath(dir, r.Name), raw)
	}
	if err == nil {
		*r = changed
	}
	return err
}

func (r *record) active() bool { return !r.Paused && r.problem == nil }

func (r *record) running() bool {
	return r.problem == nil && len(r.Runs) > 0 && r.Runs[0].Ended.IsZero()
}

// find returns the index of a conversation's run, or -1.
func (r *record) find(conversation string) int {
	return slices.IndexFunc(r.Runs, func(run control.Run) bool { return run.Conversation == conversation })
}

// served goes by the runs on record and not by a high-water mark, which a wrong clock would leave in the future.
func (r *record) served(due time.Time) bool {
	return slices.ContainsFunc(r.Runs, func(run control.Run) bool { return !run.Due.Before(due) && run.Due.Sub(due) <= coverage })
}

// next is the time of the run to come, which is in the past while one is owed.
func (r *record) next(now time.Time) time.Time {
	due := r.calendar.latest(r.Since, now)
	if due.IsZero() {
		due = r.calendar.next(slices.MaxFunc([]time.Time{r.Since, now}, time.Time.Compare))
	}
	for !due.IsZero() && r.served(due) {
		due = r.calendar.next(due)
	}
	return due
}

func (r *record) add(run control.Run) {
	if r.Runs = slices.Insert(r.Runs, 0, run); len(r.Runs) > keptRuns {
		if dropped := r.Runs[keptRuns].Due; dropped.After(r.Since) && dropped.Before(run.Started) {
			r.Since = dropped
		}
		r.Runs = r.Runs[:keptRuns]
	}
}

func (r *record) status(now time.Time) control.ScheduleStatus {
	status := control.ScheduleStatus{Schedule: r.Schedule}
	if status.Environ = nil; len(r.Runs) > 0 {
		status.Last = new(r.Runs[0])
	}
	if r.problem != nil {
		status.Problem = r.problem.Error()
	} else if !r.Paused {
		status.Next = r.next(now)
	}
	return status
}
