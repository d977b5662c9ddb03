package schedule

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"orkas/internal/config"
)

// systemZone names the zone of a system that does not say what it is called.
const systemZone, systemZoneFile = "Local", "/etc/localtime"

// LoadZone returns a schedule's time zone. The system's is not time.Local, which follows the TZ of whoever started the host.
func LoadZone(name string) (*time.Location, error) {
	if name == systemZone && runtime.GOOS != "windows" {
		if data, err := os.ReadFile(systemZoneFile); err == nil {
			return time.LoadLocationFromTZData(name, data)
		}
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not a known time zone: name one such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}

// spellZone mends the letter case and the spaces of a name such as "america/new york".
func spellZone(name string) string {
	titled := cases.Title(language.Und).String(strings.ReplaceAll(name, "_", " "))
	for _, spelling := range []string{name, strings.ReplaceAll(titled, " ", "_"), strings.ToUpper(name)} {
		if _, err := time.LoadLocation(spelling); err == nil {
			return spelling
		}
	}
	return name
}

// localZone names a terminal's time zone.
func localZone(environ config.Environ) string {
	link, _ := os.Readlink(systemZoneFile)
	set := strings.TrimPrefix(environ.Get("TZ"), ":")
	if set == systemZoneFile {
		set = ""
	}
	if _, name, ok := strings.Cut(cmp.Or(set, link), "zoneinfo/"); ok {
		return name
	}
	return cmp.Or(set, systemZone)
}
