package sandbox

import (
	"fmt"
	"strings"
	"sync"
)

// keptBytes of a command's output are kept from its start, and as many from its end.
const keptBytes = 24 << 10

// headAndTail takes any amount of output in bounded memory.
type headAndTail struct {
	mu         sync.Mutex
	head, tail []byte
	total      int
}

func (h *headAndTail) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.total += len(p)
	room := min(len(p), keptBytes-len(h.head))
	h.head, h.tail = append(h.head, p[:room]...), append(h.tail, p[room:]...)
	if len(h.tail) > 4*keptBytes {
		h.tail = append(h.tail[:0], h.tail[len(h.tail)-keptBytes:]...)
	}
	return len(p), nil
}

func (h *headAndTail) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.total <= 2*keptBytes {
		return strings.ToValidUTF8(string(h.head)+string(h.tail), "\uFFFD")
	}
	// Dropping what is not valid also drops the characters that the cuts split.
	return fmt.Sprintf("%s\n[%d bytes left out; to see them, send the output to a file and read that]\n%s",
		strings.ToValidUTF8(string(h.head), ""), h.total-2*keptBytes,
		strings.ToValidUTF8(string(h.tail[len(h.tail)-keptBytes:]), ""))
}

func (h *headAndTail) size() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.total
}
