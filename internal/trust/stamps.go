package trust

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"orkas/internal/bundle"
	"orkas/internal/home"
	"orkas/internal/stamp"
)

// A stamps file spares a turn from reading files that nobody has touched. It has a digest of
// their stamps and their folders', and then the paths, each after a NUL. It may be deleted.
func (w Workspace) stampsPath(digest string) string { return w.copyOf(digest) + ".stamps" }

// untouched reports whether the files are sure to have this digest still.
func (w Workspace) untouched(digest string, tops []string) bool {
	text, err := os.ReadFile(w.stampsPath(digest))
	kept := strings.Split(string(text), "\x00")
	return err == nil && kept[0] == digestStamps(tops, w.stat(kept[1:]))
}

// remember notes the stamps of files that were listed after began, and found to have this digest.
func (w Workspace) remember(digest string, tops []string, files *bundle.Bundle, began time.Time) {
	var paths []string
	var stamps []stamp.Stamp
	for _, file := range slices.Concat(files.Folders, files.Files) {
		if !file.Stamp.Settled(began) {
			return
		}
		paths, stamps = append(paths, file.Path), append(stamps, file.Stamp)
	}
	_ = home.Replace(w.stampsPath(digest), []byte(digestStamps(tops, stamps)+"\x00"+strings.Join(paths, "\x00"))) // without it the files are read
}

// stat gives a path that is gone the zero stamp.
func (w Workspace) stat(paths []string) []stamp.Stamp {
	const share = 128
	stamps := make([]stamp.Stamp, len(paths))
	var shares sync.WaitGroup
	for first := 0; first < len(paths); first += share {
		shares.Go(func() {
			for i := first; i < min(first+share, len(paths)); i++ {
				if info, err := os.Stat(w.Path + string(filepath.Separator) + paths[i]); err == nil {
					stamps[i] = stamp.Of(info)
				}
			}
		})
	}
	shares.Wait()
	return stamps
}

func digestStamps(tops []string, stamps []stamp.Stamp) string {
	all, _ := binary.Append([]byte(strings.Join(tops, "\n")), binary.LittleEndian, stamps) // their size is fixed
	return fmt.Sprintf("%x", sha256.Sum256(all))
}
