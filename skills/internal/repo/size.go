package repo

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"orkas/internal/launcher"
)

const (
	// maxFiles bounds the folders too.
	maxFiles = 200_000
	maxBytes = 2 << 30
	// maxPackBytes leaves room for what git sends beside the files.
	maxPackBytes = maxBytes + maxBytes/16
	// maxEntryBytes is a line of git's listing with a longer path than systems take.
	maxEntryBytes = 8 << 10

	watchInterval = 200 * time.Millisecond
)

var errTooLarge = fmt.Errorf("the repository is past the limit of %d files and %d GiB: put what you need of it in a smaller one", maxFiles, maxBytes>>30)

// watchDownload refuses a pack that has grown too large, for which git's fetch has no limit of its own.
func (c *Clone) watchDownload(ctx context.Context, refuse func(error)) {
	for ctx.Err() == nil {
		time.Sleep(watchInterval)
		packs, _ := os.ReadDir(filepath.Join(c.dir, ".git", "objects", "pack"))
		for _, pack := range packs {
			if info, err := pack.Info(); err == nil && info.Size() > maxPackBytes {
				refuse(errTooLarge)
			}
		}
	}
}

// survey stops at the first entry past the limits, since a few objects can stand for any number of files.
func (c *Clone) survey(ctx context.Context) error {
	git, err := launcher.Start(c.program("", "ls-tree", "-r", "-t", "-l", "-z", c.Commit))
	if err != nil {
		return err
	}
	defer git.Stop()
	defer git.Stdout.Close() // which ends it at once
	defer context.AfterFunc(ctx, git.Stop)()
	var files, folders, total int64
	for listing := bufio.NewReaderSize(git.Stdout, maxEntryBytes); ; {
		line, err := listing.ReadSlice(0)
		if errors.Is(err, bufio.ErrBufferFull) {
			return errors.New("the repository has a path that is too long for a file: tell its author")
		} else if err != nil {
			exit := git.Wait()
			return cmp.Or(context.Cause(ctx), exit)
		}
		facts, path, _ := strings.Cut(string(line[:len(line)-1]), "\t")
		switch mode, _, _ := strings.Cut(facts, " "); mode { // then come type, id and size
		case "040000":
			files, folders = files-1, folders+1
		case "120000":
			c.Links = append(c.Links, path)
		case "160000":
			c.Submodules = append(c.Submodules, path)
		}
		size, _ := strconv.ParseInt(facts[strings.LastIndexByte(facts, ' ')+1:], 10, 64)
		if files, total = files+1, total+size; max(files, folders) > maxFiles || total > maxBytes {
			return errTooLarge
		}
	}
}
