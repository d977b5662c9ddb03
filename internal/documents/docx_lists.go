package documents

import (
	"cmp"
	"strconv"
	"strings"
)

const (
	listLevels = 9
	// maxPatternBytes is far more than Word allows in a list's label.
	maxPatternBytes = 1024
)

func listLevel(n int) int { return min(max(n, 0), listLevels-1) }

// lists works out the numbers of list items, which a Word file does not store.
type lists struct{ byID map[string]*list }

type list struct {
	levels [listLevels]levelFormat
	// restarts are the levels that start again at this list's first item.
	restarts [listLevels]bool
	// Lists of one definition count together.
	counters *[listLevels]counter
}

type counter struct {
	value   int
	started bool
}

type levelFormat struct {
	format, pattern, style string
	start                  int
	// allDecimal writes the higher levels in decimal too, and neverRestarts counts on past them.
	allDecimal, neverRestarts bool
}

func (l *lists) read(x *scanner) {
	l.byID = map[string]*list{}
	// A definition may only point to a list style, which another one spells out.
	definitions, byStyle, styleOf := map[string]list{}, map[string]list{}, map[string]string{}
	for e := range x.children() {
		current := list{counters: &[listLevels]counter{}}
		var level int
		var defines string
		for part := range x.descendants() {
			switch part.name {
			case "styleLink":
				defines = part.attr("val")
			case "numStyleLink":
				styleOf[e.attr("abstractNumId")] = part.attr("val")
			case "abstractNumId":
				if definition := cmp.Or(byStyle[styleOf[part.attr("val")]], definitions[part.attr("val")]); definition.counters != nil {
					current = definition
				}
			case "lvlOverride":
				level = listLevel(part.number("ilvl"))
			case "startOverride":
				current.levels[level].start, current.restarts[level] = part.number("val"), true
			case "lvl":
				current.levels[listLevel(part.number("ilvl"))] = readLevel(x)
			}
		}
		switch e.name {
		case "abstractNum":
			if definitions[e.attr("abstractNumId")] = current; defines != "" {
				byStyle[defines] = current
			}
		case "num":
			l.byID[e.attr("numId")] = &current
		}
		x.count(strings.Repeat(" ", 512)) // about the memory that a list takes
	}
}

func readLevel(x *scanner) (level levelFormat) {
	for e := range x.descendants() {
		switch e.name {
		case "start":
			level.start = e.number("val")
		case "numFmt":
			level.format = e.attr("val")
		case "lvlText":
			if pattern := e.attr("val"); len(pattern) <= maxPatternBytes {
				level.pattern = pattern
			}
		case "pStyle":
			level.style = e.attr("val")
		case "isLgl":
			level.allDecimal = !e.isFalse("val")
		case "lvlRestart":
			level.neverRestarts = e.attr("val") == "0"
		}
	}
	return level
}

// next counts an item and returns its indented label. Without a level, the item's style picks one.
func (l *lists) next(id, levelText, style string) string {
	list := l.byID[id]
	if list == nil {
		return ""
	}
	level, err := strconv.Atoi(levelText)
	for i, format := range list.levels {
		if err != nil && style != "" && format.style == style {
			level = i
		}
	}
	level = listLevel(level)
	for i, format := range list.levels {
		switch c := &list.counters[i]; {
		case i > level:
			c.started = c.started && format.neverRestarts
		case !c.started || list.restarts[i]:
			*c, list.restarts[i] = counter{format.start, true}, false
		case i == level:
			c.value++
		}
	}
	own := list.levels[level]
	label := own.pattern
	if own.format == "bullet" {
		label = "-"
	}
	for i, format := range list.levels[:level+1] {
		if own.allDecimal {
			format.format = "decimal"
		}
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), numeral(format.format, list.counters[i].value))
	}
	if label == "" {
		return ""
	}
	return strings.Repeat("  ", level) + label + " "
}
