package replica

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"orkas/events"
	"orkas/internal/config"
)

// agentsArrivedNote is set from when an agent's file arrives until the team has been checked.
const agentsArrivedNote = "agents-arrived"

// takeFile gives a file the version that has come, if that is later. Of two made apart, the one modified last
// takes the name and the other is kept beside it; an edit beats a deletion. Content that was written
// over is no rival, wherever else it turns up. Every device decides alike.
func (r *Replica) takeFile(it item) error {
	if it.Version.Hash != "" && it.Version.Hash != digest(it.body) {
		return errMalformed
	}
	if known, err := note[file](r, fileNotes+it.Path); err != nil {
		return err
	} else if editor := r.editor(); it.Version.Edits[editor] > known.Edits[editor] { // its disk was rolled back or cloned
		r.state.Alias = events.NewID()
	}
	return r.Home.Locked(r.Home.Memory(), func() error {
		own, content, err := r.refresh(it.Path)
		if err != nil || own.follows(it.Version) {
			return err
		}
		winner, loser := it, item{Path: it.Path, Version: own.version, body: content}
		if !it.Version.follows(own.version) {
			if outranks(it.Path, own.version, it.Version) {
				winner, loser = loser, winner
			}
			if loser.Version.Hash != "" && loser.Version.Hash != winner.Version.Hash && !winner.Version.replaces(loser.Version) {
				err = r.keepBeside(loser)
			}
			// A deletion drops no copy, since it may be that of an agent which was set aside.
			if err == nil && it.Version.Hash != "" && it.Version.Replaced != loser.Version.Hash {
				err = r.dropBeside(it.Path, it.Version.Replaced)
			}
		}
		if err == nil && !winner.Version.same(own.version) {
			err = r.place(winner)
		}
		if err != nil {
			return err
		}
		merged := winner.Version
		merged.Edits = map[string]int{}
		maps.Copy(merged.Edits, own.Edits)
		for device, edits := range it.Version.Edits {
			merged.Edits[device] = max(edits, own.Edits[device])
		}
		r.unsaved[fileNotes+it.Path] = encode(file{version: merged})
		if merged.same(own.version) {
			return nil
		}
		// Were this lost, the new content would count as an edit of this device's.
		return r.Journal.SetNotes(map[string][]byte{fileNotes + it.Path: r.unsaved[fileNotes+it.Path]})
	})
}

func outranks(file string, a, b version) bool {
	// Each device that reads of a conflict makes its copy anew, which must not bring back one that was deleted.
	clears := func(gone, kept version) bool {
		return gone.Hash == "" && gone.replaces(kept) && strings.HasSuffix(file, conflictSuffix(kept.Hash))
	}
	switch {
	case clears(a, b) || clears(b, a):
		return clears(a, b)
	case a.Hash == "" || b.Hash == "":
		return a.Hash != ""
	case a.Hash == b.Hash:
		return a.Executable
	case a.replaces(b) || b.replaces(a):
		return a.replaces(b)
	}
	return cmp.Or(cmp.Compare(a.Modified, b.Modified), cmp.Compare(a.Hash, b.Hash)) > 0
}

func (r *Replica) place(it item) (err error) {
	folder, name := r.locate(it.Path)
	if it.Version.Hash == "" {
		err = removeFile(folder, name)
	} else {
		err = writeFile(folder, name, it.body, it.Version.Executable)
	}
	if err == nil {
		it.tally(&r.outcome.Received)
	}
	if strings.HasPrefix(it.Path, "agents/") {
		r.unsaved[agentsArrivedNote] = encode(true)
	}
	return err
}

func conflictSuffix(hash string) string { return fmt.Sprintf(".conflict-%.8s", hash) }

// beside is where a version that lost is kept: under a name that is not that of an agent or a skill, and that it has on every device.
func beside(file, hash string) (copied, notice string) {
	const maxNameBytes = 200
	copied = path.Join(path.Dir(file), events.Clip(path.Base(file), maxNameBytes)+conflictSuffix(hash))
	return copied, fmt.Sprintf("%s was changed on two devices. The other version is kept as %s.", file, copied)
}

func (r *Replica) keepBeside(it item) error {
	copied, notice := beside(it.Path, it.Version.Hash)
	r.notify("%s", notice)
	folder, name := r.locate(copied)
	if exists(filepath.Join(folder, name)) {
		return nil
	}
	return writeFile(folder, name, it.body, it.Version.Executable)
}

// dropBeside removes an untouched copy of what its own side has since written over, so that a run of edits leaves one copy and not one each.
func (r *Replica) dropBeside(file, hash string) error {
	copied, notice := beside(file, hash)
	if content, _, err := readFile(r.locate(copied)); err != nil || digest(content) != hash {
		return nil
	}
	r.retract(notice)
	return removeFile(r.locate(copied))
}

// separateAgents sets aside each file that gives an agent the name which a file before it does, since the team would not load.
func (r *Replica) separateAgents() error {
	if arrived, err := note[bool](r, agentsArrivedNote); err != nil || !arrived {
		return err
	}
	named := map[string]bool{}
	for _, file := range slices.Sorted(maps.Keys(r.stamps())) {
		if !travels(file) || !strings.HasPrefix(file, "agents/") || !strings.EqualFold(path.Ext(file), ".md") {
			continue
		}
		folder, name := r.locate(file)
		agent, err := config.ReadAgent(filepath.Join(folder, name))
		if err != nil {
			continue // that is for the user to mend, as it is on the device where it was written
		} else if agentName := strings.ToLower(agent.Name); !named[agentName] {
			named[agentName] = true
			continue
		}
		var info fs.FileInfo
		it := item{Path: file}
		if it.body, info, err = readFile(folder, name); err == nil {
			it.Version = version{Hash: digest(it.body), Executable: info.Mode()&0o100 != 0}
			err = r.keepBeside(it)
		}
		if err == nil {
			err = removeFile(folder, name)
		}
		if err != nil {
			r.notify("%s has the name of another agent, and cannot be set aside: %v.", file, err)
		}
	}
	r.unsaved[agentsArrivedNote] = encode(false)
	return nil
}
