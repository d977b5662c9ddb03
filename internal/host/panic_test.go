//go:build linux

package host

import (
	"fmt"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/asynkron/protoactor-go/actor"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
)

// saboteur makes actors panic, before or after they have handled a message.
func saboteur(strike func(name string) bool) Options {
	return Options{Middleware: []actor.ReceiverMiddleware{func(next actor.ReceiverFunc) actor.ReceiverFunc {
		return func(ctx actor.ReceiverContext, envelope *actor.MessageEnvelope) {
			switch envelope.Message.(type) {
			case *actor.Restarting, *actor.Stopping, *actor.Stopped, *actor.Terminated, *actor.PoisonPill:
				next(ctx, envelope)
				return
			}
			if strike(ctx.Self().Id) {
				panic("sabotage")
			}
			if next(ctx, envelope); strike(ctx.Self().Id) {
				panic("sabotage")
			}
		}
	}}}
}

// Each kind of actor panics at each of its first messages in turn, while another conversation is under way.
func TestAnActorThatPanicsFinishesItsWork(t *testing.T) {
	for victim, messages := range map[string]int{"floor": 14, "agent0": 8, "agent1": 8, "runner2": 5, "room": 6} {
		for moment := range 2 * messages {
			t.Run(fmt.Sprint(victim, "/", moment), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, teamJob+"when bystander\nhold gate\nsay Unaware.")
				id, suffix := events.NewID(), victim
				if victim == "room" {
					suffix = id
				}
				var chances atomic.Int64
				r := w.start(saboteur(func(name string) bool {
					return strings.Contains(name, id) && jobOf(name) == suffix && chances.Add(1) == int64(moment+1)
				}))
				bystander := r.send("", "bystander")
				eventually(t, "the bystander asks", func() bool { return w.model.Holding("gate") == 1 })

				if outcome := r.wait(r.send(id, "team job")); outcome.Answer != "The job is done." {
					t.Fatalf("the turn ended %+v", outcome)
				}
				if chances.Load() <= int64(moment) {
					t.Errorf("%s never panicked", victim)
				}
				if fault := w.checkJob(r.history(id)); fault != "" {
					t.Error(fault)
				}

				w.model.Release("gate")
				asked := 0
				for _, request := range w.model.Requests() {
					if request.When == "bystander" {
						asked++
					}
				}
				if outcome := r.wait(bystander); outcome.Answer != "Unaware." || asked != 1 || len(r.history(bystander.Conversation)) != 4 {
					t.Errorf("the other conversation noticed: %+v after %d requests", outcome, asked)
				}
			})
		}
	}
}

func TestAnActorThatKeepsPanickingFailsWithTheReason(t *testing.T) {
	const script = `
		when go
		call dispatch_to {"to":"coder","message":"doomed"}
		then
		expect Error: coder did not finish: a fault in Orkas crashed it
		say It broke.`
	for victim, want := range map[string]events.Status{"agent1": events.Done, "agent0": events.Failed} {
		r := newWorld(t, script).start(saboteur(func(name string) bool { return jobOf(name) == victim }))
		if outcome := r.wait(r.send("", "go")); outcome.Status != want || outcome.Answer == "" && !strings.Contains(outcome.Reason, "host.log") {
			t.Errorf("with %s broken the turn ended %+v", victim, outcome)
		}
	}
}

func TestAFloorThatCannotSitIsAnError(t *testing.T) {
	r := newWorld(t, "").start(saboteur(func(name string) bool { return jobOf(name) == "floor" }))
	if err := r.client.Turn(control.Listing{}, r.terminal()).Send(r.ctx, client.Message{Text: "go"}); err == nil || !strings.Contains(err.Error(), "host.log") {
		t.Errorf("got %v", err)
	}
}

func TestManyConversationsRunAtOnceAndLeaveNoActors(t *testing.T) {
	r := newWorld(t, "when hello\nhold gate\nsay Hello.").start(Options{})
	var turns sync.WaitGroup
	for range 50 {
		turn := r.send("", "hello")
		turns.Go(func() {
			if outcome := r.wait(turn); outcome.Answer != "Hello." {
				t.Errorf("the turn ended %+v", outcome)
			}
		})
	}
	eventually(t, "all ask at once", func() bool { return r.model.Holding("gate") == 50 })
	r.model.Release("gate")
	turns.Wait()

	eventually(t, "the rooms close", func() bool { return r.rooms.count() == 0 })
	for _, shard := range r.system.ProcessRegistry.LocalPIDs.LocalPIDs {
		for _, name := range shard.Keys() {
			if strings.HasPrefix(name, r.root.Id+"/") {
				t.Errorf("the actor %s lives on", name)
			}
		}
	}
	if listings, _ := r.client.List(r.ctx, control.Query{}); len(listings) != 50 {
		t.Errorf("%d conversations are listed", len(listings))
	}
}

// jobOf is the last part of an actor's name, without the event that it was hired at.
func jobOf(name string) string {
	job, _, _ := strings.Cut(path.Base(name), "-")
	return job
}
