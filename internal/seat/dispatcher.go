package seat

// Dispatcher runs mailboxes and seats' work, each in a goroutine that takes its stack in one step.
// Growing a stack call by call copies it several times, which was a tenth of the host's work.
type Dispatcher struct{}

// Schedule implements actor.Dispatcher.
func (Dispatcher) Schedule(work func()) {
	go func() {
		reserveStack(0)
		work()
	}()
}

// Throughput is how many messages an actor takes before it yields, as in protoactor's own dispatcher.
func (Dispatcher) Throughput() int { return 300 }

//go:noinline
func reserveStack(i int) byte {
	var frame [16 << 10]byte
	frame[i] = 1
	return frame[len(frame)-1-i]
}
