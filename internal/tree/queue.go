package tree

import (
	"runtime"
	"sync"
)

type batch struct {
	in      *folder // held until the batch is done
	entries []Entry
}

// queue hands out the newest batch first, which keeps few folders open.
type queue struct {
	mu         sync.Mutex
	changed    sync.Cond
	waiting    []batch
	unfinished int
}

func (q *queue) push(in *folder, entries []Entry) {
	in.holders.Add(1)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, batch{in, entries})
	q.unfinished++
	q.changed.Signal()
}

// drain works on every batch, those that work itself pushes included.
func (q *queue) drain(work func(batch)) {
	q.changed.L = &q.mu
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() {
			for b, ok := q.take(); ok; b, ok = q.take() {
				work(b)
				q.finish()
			}
		})
	}
	workers.Wait()
}

func (q *queue) take() (batch, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) == 0 {
		if q.unfinished == 0 {
			return batch{}, false
		}
		q.changed.Wait()
	}
	last := len(q.waiting) - 1
	b := q.waiting[last]
	q.waiting = q.waiting[:last]
	return b, true
}

func (q *queue) finish() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.unfinished--; q.unfinished == 0 {
		q.changed.Broadcast()
	}
}
