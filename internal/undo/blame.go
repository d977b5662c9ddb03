package undo

import (
	"math"
	"path/filepath"
	"slices"
)

// judge decides whether a change is a turn's own.
type judge struct {
	*turn
	rivals history
	after  map[string]entry
	// origins are the covered files from before the turn, by inode.
	origins map[uint64]origin
	// folderTimes are the ctimes that folders were seen to have as calls started.
	folderTimes map[string][]int64
	// visits are the sights of each named path, in order.
	visits map[string][]visit
}

type origin struct {
	path         string
	mtime, ctime int64
}

type visit struct {
	sight
	call *call
	// gone means that the call ended with nothing at the path.
	gone bool
}

func newJudge(t *turn, rivals []*call) *judge {
	j := &judge{turn: t, rivals: history{calls: rivals}, folderTimes: map[string][]int64{}, visits: map[string][]visit{}}
	for _, c := range t.calls {
		for i, seen := range c.Seen {
			j.folderTimes[seen.Folder] = append(j.folderTimes[seen.Folder], seen.FolderTime)
			if seen.Entry.Mode.IsDir() {
				j.folderTimes[seen.Path] = append(j.folderTimes[seen.Path], seen.Entry.Ctime)
			}
			if seen.Path != "" {
				j.visits[seen.Path] = append(j.visits[seen.Path], visit{seen, c, i < len(c.Left) && !c.Left[i]})
			}
		}
	}
	for folder, times := range j.folderTimes {
		j.folderTimes[folder] = slices.Compact(times)
	}
	return j
}

// compare gives the judge the states before and after the turn.
func (j *judge) compare(before, after map[string]entry) {
	j.after, j.origins = after, make(map[uint64]origin, len(before))
	for path, e := range before {
		if e.Inode != 0 && e.Omitted == "" {
			j.origins[e.Inode] = origin{path, e.Mtime, e.Ctime}
		}
	}
}

// verdict returns the state to which undo should return a path, and whether that
// is in doubt. Someone else's edit that a call was seen to build on is kept.
func (j *judge) verdict(path string, before, after entry) (target entry, doubtful bool) {
	target = before
	for _, v := range j.visits[path] {
		if v.First || v.Whole && v.Entry.same(target) || j.owns(path, v.Entry, v.Folder, v.FolderTime, v.call.Number) {
			continue
		}
		if doubtful = true; v.Whole && v.Entry.Omitted == "" {
			target = v.Entry
		}
	}
	if target.same(after) {
		target = before
	}
	folder, folderTime := nearestFolder(path, j.after)
	return target, doubtful || !j.owns(path, after, folder, folderTime, math.MaxInt)
}

// owns reports whether the calls before the numbered one, and nobody else, brought a path to the state e.
func (j *judge) owns(path string, e entry, folder string, folderTime int64, number int) bool {
	if !e.Exists {
		return j.removed(path, number) || j.changedFolder(folder, folderTime, path)
	}
	from, known := j.origin(e)
	switch {
	case !known && e.Born != 0 && !j.during(e.Born):
		return false // Someone else made it, or it came from where undo could not return it.
	case e.Mode.IsDir() && !known && e.Born != 0:
		return j.wrote(path, e.Born)
	case known && !e.Mode.IsDir() && e.Mtime != from.mtime && e.Mtime > j.Taken && e.Mtime < e.Ctime && !j.during(e.Mtime):
		return false // Someone else wrote it before a call moved it or changed its mode.
	}
	// What moves with its folder keeps its ctime.
	moved := false
	for above := range upwards(filepath.Dir(path)) {
		if from, known := j.origin(j.after[above]); known && from.path != above && j.after[above].Mode.IsDir() {
			if moved = j.changedFolder(above, j.after[above].Ctime, path); moved {
				break
			}
		}
	}
	if moved && (known && e.Ctime == from.ctime || j.during(e.Ctime) && !j.rivals.couldWrite(path, e.Ctime)) {
		return true
	} else if e.Mode.IsDir() {
		return j.changedFolder(path, e.Ctime, path)
	}
	return j.wrote(path, e.Ctime)
}

// origin finds where an inode was before the turn, unless its number has been used again.
func (j *judge) origin(e entry) (origin, bool) {
	from, ok := j.origins[e.Inode]
	return from, ok && e.Born <= from.ctime
}

// wrote reports whether this turn, and no other, had a call that could write a path at a time.
func (j *judge) wrote(path string, when int64) bool {
	return slices.ContainsFunc(j.calls, func(c *call) bool { return c.spans(when) && c.accountsFor(path) }) && !j.rivals.couldWrite(path, when)
}

// removed reports whether a call was seen to remove a path or a folder above it, and none to leave it there since.
func (j *judge) removed(path string, number int) bool {
	var last *visit
	for above := range upwards(path) {
		for i, v := range j.visits[above] {
			tells := v.gone && v.Entry.Exists || !v.gone && above == path
			if tells && v.call.Number < number && (last == nil || v.call.Number >= last.call.Number) {
				last = &j.visits[above][i]
			}
		}
	}
	return last != nil && last.gone && !slices.ContainsFunc(j.rivals.calls, func(rival *call) bool {
		return rival.Start <= last.call.End && last.call.Start <= rival.End && rival.reaches(path)
	})
}

// changedFolder reports whether, up to the ctime last, a call that could write
// path changed a folder, and nobody else was seen to.
func (j *judge) changedFolder(folder string, last int64, path string) (changed bool) {
	for _, when := range append(slices.Clip(j.folderTimes[folder]), last) {
		if when > last {
			continue
		} else if when > j.Taken && (!j.during(when) || j.rivals.couldWrite(path, when)) {
			return false
		}
		changed = changed || j.wrote(path, when)
	}
	return changed
}
