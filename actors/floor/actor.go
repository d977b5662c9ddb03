package floor

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/goccy/go-json"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"orkas/events"
	"orkas/journal"
)

// patience is how long a sitting waits for the draft that it was opened for.
const patience = 5 * time.Second

// Actor puts a Chair on the bus: decide, sync, then publish. It stops itself
// once no turn is running, which is what ends a conversation's other actors.
type Actor struct {
	Terms   Terms
	Journal *journal.Journal
	Conn    *nats.Conn
	Log     zerolog.Logger
	// Ready is called whenever an incarnation has begun to listen.
	Ready func()

	chair        *Chair
	subscription *nats.Subscription
	timer        *time.Timer
	// inherited is the card of a conversation whose latest turn came from elsewhere.
	inherited journal.Card
	// owed are the receipts that wait for the next sync.
	owed     []owedReceipt
	flushing bool
	// called is set once the sitting has had the draft that it was opened for.
	called bool
}

type owedReceipt struct {
	request *nats.Msg
	receipt events.Receipt
}

type (
	flush   struct{}
	timeout struct{}
)

// Receive implements actor.Actor.
func (a *Actor) Receive(ctx actor.Context) {
	switch message := ctx.Message().(type) {
	case *actor.Started:
		a.open(ctx.ActorSystem().Root, ctx.Self())
	case *actor.Restarting, *actor.Stopping:
		a.close()
		a.payAll(events.Receipt{Retry: true})
	case *nats.Msg:
		a.decide(message)
		// Proposals that are already in the mailbox will share this one's sync.
		if !a.flushing {
			a.flushing = true
			ctx.Send(ctx.Self(), flush{})
		}
	case flush:
		a.flushing = false
		a.flush(ctx)
	case timeout:
		a.called = true
		a.flush(ctx)
	}
}

func (a *Actor) open(root *actor.RootContext, self *actor.PID) {
	a.chair = NewChair(a.Terms)
	var owner string
	err := a.Journal.Replay(a.Terms.Conversation, func(e *events.Event) {
		a.chair.Apply(e)
		owner = e.Device
	})
	if err == nil && a.Terms.Foreign {
		err = a.takeOver(owner)
	}
	if err == nil {
		a.subscription, err = a.Conn.Subscribe(events.SaySubject(a.Terms.Conversation, events.All),
			func(msg *nats.Msg) { root.Send(self, msg) })
	}
	if err != nil {
		panic(err)
	}
	a.called = a.chair.State.Head > a.Terms.Opened
	a.timer = time.AfterFunc(patience, func() { root.Send(self, timeout{}) })
	a.Ready()
	root.Send(self, flush{}) // an earlier incarnation may have ended the turn
}

// takeOver begins a new epoch for what is written to a conversation that another device wrote to last.
func (a *Actor) takeOver(owner string) error {
	cards, err := a.Journal.Matching(a.Terms.Conversation, 1)
	if len(cards) > 0 {
		a.inherited = cards[0]
	}
	if a.inherited.Mirror && owner != a.Terms.Device {
		a.chair.State.Epoch++
	}
	return err
}

func (a *Actor) close() {
	if a.subscription != nil {
		a.timer.Stop()
		_ = a.subscription.Unsubscribe() // fails only if that was done, or the bus has closed
	}
}

func (a *Actor) decide(msg *nats.Msg) {
	from := events.SenderOf(msg.Subject)
	var proposal events.Proposal
	receipt := events.Receipt{Refusal: "the proposal is not valid JSON"}
	if json.Unmarshal(msg.Data, &proposal) == nil {
		receipt = a.chair.Decide(from, proposal, events.Now())
		a.called = a.called || len(proposal.Drafts) > 0 && proposal.Drafts[0].ID == a.Terms.Ticket
	}
	if receipt.Refusal != "" {
		a.Log.Debug().Str("from", from).Str("reason", receipt.Refusal).Msg("refused a proposal")
	}
	if msg.Reply != "" {
		a.owed = append(a.owed, owedReceipt{msg, receipt})
	}
}

func (a *Actor) flush(ctx actor.Context) {
	batch, card := a.chair.Take()
	if card != nil && card.Foreign { // no turn has run here since, to give it a workspace
		card.Mirror, card.Workspace = a.inherited.Mirror, a.inherited.Workspace
	}
	if len(batch) > 0 {
		if err := a.Journal.Append(batch, card); err != nil {
			// The chair is now ahead of the journal, so this sitting cannot go on.
			a.Log.Error().Err(err).Msg("append to the journal")
			a.payAll(events.Receipt{Refusal: err.Error()})
			ctx.Stop(ctx.Self())
			return
		}
		a.called = true
	}
	// What is lost from here on, readers fetch from the journal and authors ask for again.
	for _, sealed := range batch {
		_ = a.Conn.Publish(events.EventSubject(a.Terms.Conversation), sealed.JSON)
		for _, concern := range sealed.Event.Data.Concerns {
			a.Log.Info().Str("category", concern.Category).Int("length", len(sealed.Event.Data.Text)).Msg("asked for approval")
		}
	}
	a.pay()
	if a.called && !a.chair.Running() {
		a.close()
		a.chair.Ticket = ""
		ctx.Poison(ctx.Self())
	}
}

// payAll gives everyone the same receipt, in place of those that were not synced.
func (a *Actor) payAll(receipt events.Receipt) {
	for i := range a.owed {
		a.owed[i].receipt = receipt
	}
	a.pay()
}

func (a *Actor) pay() {
	for _, owed := range a.owed {
		if raw, err := json.Marshal(owed.receipt); err == nil {
			_ = owed.request.Respond(raw)
		}
	}
	a.owed = nil
}
