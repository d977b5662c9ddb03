package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
)

const (
	// keptBytes of a command's output are kept from its start, and as many from its end.
	keptBytes = 24 << 10
	// maxLogBytes bounds a log on disk.
	maxLogBytes = 8 << 20
)

// capture takes any amount of output in bounded memory and disk. A job's log
// has the latest output. Any other has the start, and exists only if that is cut.
type capture struct {
	path string
	job  bool

	mu         sync.Mutex
	head, tail []byte
	total      int
	log        *os.File
	logged     int
	finished   bool
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished {
		return len(p), nil
	}
	if c.job || c.total > 2*keptBytes {
		c.save(p)
	} else if c.total+len(p) > 2*keptBytes {
		c.save(slices.Concat(c.head, c.tail, p))
	}
	c.total += len(p)
	room := min(len(p), keptBytes-len(c.head))
	c.head, c.tail = append(c.head, p[:room]...), append(c.tail, p[room:]...)
	if len(c.tail) > 4*keptBytes {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-keptBytes:]...)
	}
	return len(p), nil
}

// save adds to the log. A full disk costs the log, and not the command.
func (c *capture) save(p []byte) {
	if c.log == nil {
		if c.log, _ = os.OpenFile(c.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); c.log == nil {
			return
		}
	}
	if c.job && c.logged+len(p) > maxLogBytes && os.Truncate(c.path, 0) == nil {
		c.logged, _ = fmt.Fprintf(c.log, "[earlier output was dropped, as the log reached %d MB]\n%s",
			maxLogBytes>>20, strings.ToValidUTF8(string(c.tail), ""))
	}
	if room := min(len(p), maxLogBytes-c.logged); room > 0 {
		n, _ := c.log.Write(p[:room])
		c.logged += n
	}
}

// finish returns the output's head and tail, and the log if there is one.
func (c *capture) finish() (text, log string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finished = true
	advice := "to see them, send the output to a file and read that"
	if c.log != nil {
		_ = c.log.Close()
		log, advice = c.path, "the whole output is in "+c.path
		if c.logged < c.total {
			advice = fmt.Sprintf("the first %d are in %s", c.logged, c.path)
		}
	}
	if c.total <= 2*keptBytes {
		return strings.ToValidUTF8(string(c.head)+string(c.tail), "\uFFFD"), log
	}
	// Dropping what is not valid also drops the characters that the cuts split.
	return fmt.Sprintf("%s\n[%d of %d bytes left out; %s]\n%s",
		strings.ToValidUTF8(string(c.head), ""), c.total-2*keptBytes, c.total, advice,
		strings.ToValidUTF8(string(c.tail[len(c.tail)-keptBytes:]), "")), log
}

func (c *capture) size() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.total
}
