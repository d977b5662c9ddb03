package schedule

import (
	"context"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"orkas/events"
	"orkas/internal/control"
	"orkas/projections"
)

const day = 24 * time.Hour

// machine has synctest's clock for its timers, and a clock on the wall that can be set apart from that.
type machine struct {
	t    *testing.T
	dir  string
	zone *time.Location
	skew atomic.Int64
	// takes is how long a run lasts.
	takes atomic.Int64
	*Scheduler
	halt context.CancelFunc

	mu      sync.Mutex
	runs    []control.Run
	working int
}

func onMachine(t *testing.T, start, cron string, play func(*machine)) {
	synctest.Test(t, func(t *testing.T) {
		m := &machine{t: t, dir: t.TempDir()}
		m.zone, _ = time.LoadLocation("Europe/Berlin")
		m.set(start)
		m.boot()
		defer m.crash()
		if _, err := m.Add(control.Schedule{Name: "job", Cron: cron, Zone: m.zone.String()}); err != nil {
			t.Fatal(err)
		}
		play(m)
	})
}

func (m *machine) clock() time.Time { return time.Now().Add(time.Duration(m.skew.Load())) }

// set moves the clock with no time passing for timers, as sleep does too.
func (m *machine) set(wall string) {
	at, _ := time.ParseInLocation("2006-01-02 15:04", wall, m.zone)
	m.skew.Store(int64(time.Until(at)))
}

func (m *machine) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (m *machine) boot() {
	var ctx context.Context
	ctx, m.halt = context.WithCancel(context.Background())
	m.Scheduler = &Scheduler{Dir: m.dir, Now: m.clock, Perform: m.perform}
	m.Start(ctx)
}

func (m *machine) crash() {
	m.halt()
	m.Wait()
}

func (m *machine) perform(ctx context.Context, _ control.Schedule, run control.Run) (events.Status, string) {
	m.mu.Lock()
	if !slices.ContainsFunc(m.runs, func(old control.Run) bool { return old.Conversation == run.Conversation }) {
		m.runs = append(m.runs, run)
	}
	if m.working++; m.working > 1 {
		m.t.Errorf("runs overlap at %s", run.Started)
	}
	m.mu.Unlock()
	select {
	case <-ctx.Done():
	case <-time.After(time.Duration(m.takes.Load())):
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.working--
	return events.Done, ""
}

// expect checks when runs have started since it last did.
func (m *machine) expect(want string) {
	m.t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	var got []string
	for _, run := range m.runs {
		got = append(got, run.Started.In(m.zone).Format("2 15:04-07"))
	}
	if m.runs = nil; strings.Join(got, ", ") != want {
		m.t.Errorf("runs started at %q, want %q", strings.Join(got, ", "), want)
	}
}

func TestMissedTimesRunOnce(t *testing.T) {
	onMachine(t, "2027-01-04 08:00", "0 9 * * *", func(m *machine) {
		m.pass(2 * time.Hour)
		m.expect("4 09:00+01")
		m.set("2027-01-08 12:00") // asleep
		m.pass(22 * time.Hour)
		m.expect("8 12:00+01, 9 09:00+01")
		m.crash()
		m.pass(3 * day)
		for range 3 {
			m.boot()
			m.pass(time.Minute)
			m.crash()
		}
		m.expect("12 10:00+01")
	})
}

func TestAClockThatIsSet(t *testing.T) {
	onMachine(t, "2027-01-04 08:30", "0 * * * *", func(m *machine) {
		m.pass(2 * time.Hour)
		m.set("2027-01-04 08:45")
		m.pass(150 * time.Minute)
		m.expect("4 09:00+01, 4 10:00+01, 4 11:00+01")
		m.set("1970-01-01 01:00")
		m.pass(2 * time.Hour)
		m.set("2027-01-04 11:20")
		m.pass(time.Minute)
		m.expect("")
		m.set("2031-01-20 00:30")
		m.pass(time.Minute)
		m.set("2027-01-04 11:30")
		m.pass(time.Hour)
		m.expect("20 00:30+01, 4 12:00+01")
	})
}

func TestDaylightSaving(t *testing.T) {
	for _, c := range []struct {
		start, cron string
		hours       time.Duration
		want        string
	}{
		{"2027-03-28 00:00", "30 2 * * *", 27, "28 03:00+02, 29 02:30+02"},
		{"2027-03-28 00:00", "0,30 2,3 * * *", 5, "28 03:00+02, 28 03:30+02"},
		{"2027-03-28 01:00", "30 * * * *", 2, "28 01:30+01, 28 03:30+02"},
		{"2027-10-31 00:00", "30 2 * * *", 28, "31 02:30+02, 1 02:30+01"},
		{"2027-10-31 01:45", "30 * * * *", 3, "31 02:30+02, 31 02:30+01, 31 03:30+01"},
	} {
		onMachine(t, c.start, c.cron, func(m *machine) {
			m.pass(c.hours * time.Hour)
			m.expect(c.want)
		})
	}
}

func TestALongRunHoldsUpTheNextAcrossARestart(t *testing.T) {
	onMachine(t, "2027-01-04 08:59", "*/10 * * * *", func(m *machine) {
		m.takes.Store(int64(25 * time.Minute))
		m.pass(6 * time.Minute)
		m.crash()
		m.boot()
		if _, err := m.Run(control.RunOrder{Name: "job", Conversation: events.NewID()}); err == nil {
			t.Error("a second run was begun")
		}
		m.pass(30 * time.Minute)
		m.expect("4 09:00+01, 4 09:30+01")
	})
}

func TestAPauseOwesNothingAndNeedsNoHost(t *testing.T) {
	onMachine(t, "2027-01-04 08:30", "@hourly", func(m *machine) {
		if _, err := m.Pause(" JOB"); err != nil || m.Busy() {
			t.Errorf("busy, or %v", err)
		}
		m.pass(3 * time.Hour)
		if _, err := m.Resume("job"); err != nil || !m.Busy() {
			t.Errorf("not busy, or %v", err)
		}
		m.pass(time.Hour)
		m.expect("4 12:00+01")
	})
}

func TestADamagedFileCostsOnlyItsSchedule(t *testing.T) {
	onMachine(t, "2027-01-04 08:30", "@hourly", func(m *machine) {
		m.crash()
		if err := os.WriteFile(recordPath(m.dir, "bad"), []byte("{"), 0o600); err != nil {
			t.Error(err)
		}
		m.boot()
		m.pass(time.Hour)
		m.expect("4 09:00+01")
		if _, err := m.Resume("bad"); err == nil || m.List()[0].Problem == "" {
			t.Error("the damage is not reported")
		} else if _, err := m.Remove("bad"); err != nil || len(m.List()) != 1 {
			t.Error(err)
		}
	})
}

func TestNoTimeRunsTwiceWhateverHappens(t *testing.T) {
	onMachine(t, "2027-10-30 20:00", "*/15 * * * *", func(m *machine) {
		random := rand.New(rand.NewPCG(8, 9))
		m.takes.Store(int64(7 * time.Minute))
		for range 200 {
			if m.pass(time.Duration(random.IntN(3600)) * time.Second); random.IntN(2) == 0 {
				m.skew.Add(int64(time.Duration(random.IntN(500)-200) * time.Minute))
			} else {
				m.crash()
				m.boot()
			}
		}
		m.crash()
		seen := map[int64]bool{}
		for _, run := range m.runs {
			if seen[run.Due.Unix()] || run.Started.Before(run.Due) {
				t.Errorf("%s ran again or early, at %s", run.Due, run.Started)
			}
			seen[run.Due.Unix()] = true
		}
		if len(seen) <= keptRuns {
			t.Errorf("only %d runs", len(seen))
		}
	})
}

func TestEachAskHasItsOwnDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		expired, start := make(chan uint64, 3), time.Now()
		waits := &deadlines{patience: time.Hour, expire: func(ask projections.Ask) { expired <- ask.Seq }}
		waits.update([]projections.Ask{{Seq: 1}, {Seq: 2}})
		time.Sleep(time.Minute)
		waits.update([]projections.Ask{{Seq: 2}, {Seq: 3}})
		if <-expired != 2 || time.Since(start) != time.Hour || <-expired != 3 || time.Since(start) != time.Hour+time.Minute {
			t.Error("the wrong ask expired, or at the wrong time")
		}
	})
}

func TestExpressions(t *testing.T) {
	friday := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	for expression, want := range map[string]string{
		"0 9 * * 7": "Sun 3 Jan 2027", "0 9 * * sun-sun": "Sun 3 Jan 2027", " 0\t9 * * SAT-SUN\r\n": "Sat 2 Jan 2027", "0 9 * * 1-7": "Sat 2 Jan 2027", "@Monthly": "Mon 1 Feb 2027", "0 0 29 2 *": "Tue 29 Feb 2028",
		"": "", "0 0 30 2 *": "", "@every 1s": "", "TZ=UTC": "", "* * * * * *": "", "60 * * * *": "", "*/0 * * * *": "",
	} {
		got := ""
		if c, err := parseCalendar(expression, "UTC"); err == nil {
			got = c.next(friday).Format("Mon 2 Jan 2006")
		}
		if got != want {
			t.Errorf("%q is next on %q, want %q", expression, got, want)
		}
	}
}

func TestACopyOfAHomeLeavesTheRunsToTheOriginal(t *testing.T) {
	onMachine(t, "2027-03-01 08:00", "0 9 * * *", func(m *machine) {
		m.takes.Store(int64(time.Hour))
		m.pass(90 * time.Minute)
		m.expect("1 09:00+01")
		m.crash()
		original, backup, moved := m.dir, m.t.TempDir(), m.t.TempDir()+"/moved"
		if err := os.CopyFS(backup, os.DirFS(original)); err != nil {
			m.t.Fatal(err)
		}
		m.dir = backup
		m.boot()
		m.pass(day)
		m.expect("")
		m.crash()

		if err := os.Rename(original, moved); err != nil {
			m.t.Fatal(err)
		}
		m.dir = moved
		m.boot()
		m.pass(90 * time.Minute)
		m.expect("1 09:00+01, 2 10:30+01")
	})
}

func TestZonesAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{"europe/berlin": "Europe/Berlin", "AMERICA/NEW YORK": "America/New_York", "utc": "UTC", "America/Port-au-Prince": "America/Port-au-Prince"} {
		if got := spellZone(typed); !strings.EqualFold(got, want) {
			t.Errorf("%q is read as %q", typed, got)
		} else if _, err := LoadZone(got); err != nil {
			t.Error(err)
		}
	}
}
