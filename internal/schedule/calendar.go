package schedule

import (
	"cmp"
	"fmt"
	"sort"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const everyHour = 1<<24 - 1

// calendar is the instants that a cron expression names in a time zone.
type calendar struct {
	spec *cron.SpecSchedule
	zone *time.Location
}

func parseCalendar(expression, zoneName string) (c calendar, err error) {
	if c.zone, err = LoadZone(zoneName); err != nil {
		return c, err
	}
	fields := strings.Fields(strings.ToLower(expression))
	if len(fields) == 5 {
		fields[4] = sundayAsZero(fields[4])
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if c.spec, _ = parsed.(*cron.SpecSchedule); c.spec == nil {
		return c, fmt.Errorf(`%q is not a cron expression (%w): give minute, hour, day, month and weekday, as in "30 9 * * mon-fri", or @hourly, @daily, @weekly or @monthly`,
			expression, cmp.Or(err, errInterval))
	} else if c.next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return c, fmt.Errorf("%q names a day that never comes: check its day and month", expression)
	}
	return c, nil
}

// sundayAsZero rewrites the 7 that crontabs allow for Sunday, and the parser does not.
func sundayAsZero(weekdays string) string {
	items := strings.Split(weekdays, ",")
	for i, item := range items {
		first, last, _ := strings.Cut(item, "-")
		if item == "7" || item == "7-7" || item == "sun-sun" {
			items[i] = "0"
		} else if last == "7" || last == "sun" {
			items[i] = first + "-6,0"
		}
	}
	return strings.Join(items, ",")
}

// next is the first instant past after, or zero if there is none in five years. An expression for
// every hour goes by elapsed time, and one that names hours by the clock on the wall.
func (c calendar) next(after time.Time) time.Time {
	after = after.In(c.zone)
	if c.spec.Hour&everyHour == everyHour {
		return c.spec.Next(after)
	}
	for wall := after.UTC().Add(c.offset(after)); ; {
		if wall = c.spec.Next(wall); wall.IsZero() {
			return wall
		} else if at := c.instant(wall); at.After(after) {
			return at
		}
	}
}

func (c calendar) offset(at time.Time) time.Duration {
	_, seconds := at.In(c.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// instant is when the zone's clocks first show wall, or else jump over it.
func (c calendar) instant(wall time.Time) (at time.Time) {
	const day = 24 * time.Hour
	for _, offset := range []time.Duration{c.offset(wall.Add(-day)), c.offset(wall.Add(day))} {
		if at = wall.Add(-offset).In(c.zone); c.offset(at) == offset {
			return at
		}
	}
	_, jump := at.ZoneBounds()
	return jump
}

// latest is the last instant past since and up to now, or zero.
func (c calendar) latest(since, now time.Time) time.Time {
	from := func(minutes int) time.Time { return c.next(since.Add(time.Duration(minutes) * time.Minute)) }
	past := sort.Search(int(now.Sub(since)/time.Minute)+1, func(minutes int) bool { return from(minutes).After(now) })
	if past <= 0 {
		return time.Time{}
	}
	return from(past - 1)
}
