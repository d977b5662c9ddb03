package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goccy/go-json"

	"orkas/events"
	"orkas/internal/control"
	"orkas/projections"
)

// The most that the user can send in one message.
const (
	MaxMessageBytes = 8 << 20
	MaxAttachments  = 100
)

// ErrAttachments refuses more than MaxAttachments files.
var ErrAttachments = fmt.Errorf("at most %d files can be attached: `orkas grant add --read-only FOLDER` opens a whole folder", MaxAttachments)

// receiptTimeout is when a proposal is sent again, in case its floor had just left.
const receiptTimeout = time.Second

// Turn is a turn that this client has asked for or joined.
type Turn struct {
	Conversation string
	Number       int
	// Warnings are about settings that the host passed over.
	Warnings []string

	client   *Client
	terminal control.Terminal
	// start is the turn's first event, and from the first to show.
	start, from uint64
}

// Message is what the user says, and to whom if that is not the holder of the floor: an agent, or the worker on a task.
type Message struct {
	Text  string
	Agent string
	Task  int
	// Scheduled marks a schedule's prompt.
	Scheduled bool
}

// Turn returns a conversation's latest turn, whatever its state. An empty listing is a new conversation.
func (c *Client) Turn(listing control.Listing, terminal control.Terminal) *Turn {
	return &Turn{
		Conversation: cmp.Or(listing.ID, events.NewID()), Number: listing.Turn,
		client: c, terminal: terminal, start: listing.TurnSeq, from: listing.TurnSeq,
	}
}

// Attend says that there is a person here to answer the turn's requests for approval.
func (t *Turn) Attend() { t.client.attend(t.Conversation) }

// Send journals the user's message, once however often the host is lost. It
// starts a turn, joins the one under way, or answers its question.
func (t *Turn) Send(ctx context.Context, message Message) error {
	draft := events.Event{Kind: events.Message, Task: message.Task, Data: events.Data{Text: message.Text, Attachments: t.terminal.Attachments, Automatic: message.Scheduled}}
	if message.Agent != "" {
		draft.To = []string{message.Agent}
	}
	return t.begin(ctx, draft)
}

// Retry has a task that failed or was skipped tried again, in the turn under way or a new one.
func (t *Turn) Retry(ctx context.Context, task int) error {
	return t.begin(ctx, events.Event{Kind: events.Retry, Task: task})
}

// begin proposes a draft, and makes t the turn that took it, to be shown from there on.
func (t *Turn) begin(ctx context.Context, draft events.Event) error {
	receipt, err := t.propose(ctx, draft, &t.terminal)
	if receipt.Seq != 0 {
		t.Number, t.start, t.from = receipt.Turn, receipt.TurnSeq, receipt.Seq
	}
	return err
}

// Approve answers a request for approval, unless it has been answered, and has the turn shown from there on.
func (t *Turn) Approve(ctx context.Context, request uint64, answer events.Status) error {
	return t.begin(ctx, events.Event{Kind: events.Approval, Data: events.Data{Answers: request, Status: answer}})
}

// Answer settles a question with text, or a request for approval with a status, while the turn is being waited for.
func (t *Turn) Answer(ctx context.Context, ask projections.Ask, text string, status events.Status) error {
	draft := events.Event{Kind: events.Message, Data: events.Data{Answers: ask.Seq, Text: text}}
	if ask.Kind == events.ApprovalRequest {
		draft.Kind, draft.Data.Status = events.Approval, status
	}
	_, err := t.propose(ctx, draft, &t.terminal)
	return err
}

// Resume sets the turn running again if it is interrupted, even if it is parked.
func (t *Turn) Resume(ctx context.Context) error { return t.resume(ctx, false) }

// Rejoin carries on a turn that lost its host while this client watched it run. A parked turn stays parked.
func (t *Turn) Rejoin(ctx context.Context) error { return t.resume(ctx, true) }

func (t *Turn) resume(ctx context.Context, automatic bool) error {
	listing, err := t.client.Find(ctx, control.Query{ID: t.Conversation})
	rebudget := listing.State == control.Waiting && t.terminal.Budget != nil && !automatic
	if err != nil || !listing.Dormant && !rebudget || listing.Turn != t.Number || automatic && listing.Mirror {
		return err
	}
	terminal := t.terminal
	if automatic { // this terminal may only have joined the turn
		terminal.Model, terminal.Budget = "", nil
	}
	_, err = t.propose(ctx, events.Event{Kind: events.TurnResumed, Turn: t.Number, Data: events.Data{Automatic: automatic}}, &terminal)
	return err
}

// Stop ends the turn and every actor in it, and waits until its changes are recorded. It reports false if the turn had ended already.
func (t *Turn) Stop(ctx context.Context) (stopped bool, err error) {
	receipt, err := t.propose(ctx, events.Event{Kind: events.Stop, Turn: t.Number}, nil)
	for pause := time.Millisecond; err == nil && receipt.Seq != 0; pause = min(2*pause, 50*time.Millisecond) {
		var listing control.Listing
		if listing, err = t.client.Find(ctx, control.Query{ID: t.Conversation}); listing.State != control.Running || listing.Turn != t.Number {
			break
		}
		time.Sleep(pause)
	}
	return receipt.Seq != 0, err
}

// Rename gives the turn's conversation another title.
func (t *Turn) Rename(ctx context.Context, title string) error {
	_, err := t.propose(ctx, events.Event{Kind: events.Renamed, Data: events.Data{Text: title}}, nil)
	return err
}

// StopTask ends one task, and lets the rest of the turn go on. It reports false if the task had ended already.
func (t *Turn) StopTask(ctx context.Context, task int) (stopped bool, err error) {
	receipt, err := t.propose(ctx, events.Event{Kind: events.Stop, Turn: t.Number, Task: task}, &t.terminal)
	return receipt.Seq != 0, err
}

// propose has the floor rule on one draft from the user.
func (t *Turn) propose(ctx context.Context, draft events.Event, terminal *control.Terminal) (receipt events.Receipt, err error) {
	if len(draft.Data.Text) > MaxMessageBytes {
		return receipt, fmt.Errorf("the message is larger than %d MiB: put the text in a file in the workspace, and name that", MaxMessageBytes>>20)
	} else if len(t.terminal.Attachments) > MaxAttachments {
		return receipt, ErrAttachments
	}
	draft.ID = events.NewID()
	proposal, err := json.MarshalWithOption(events.Proposal{Drafts: []events.Event{draft}}, json.DisableHTMLEscape())
	if err != nil {
		return receipt, err
	}
	err = t.client.persist(ctx, func(l *link) error {
		opened, err := ask(ctx, l, control.Open, control.Opening{
			Conversation: t.Conversation, Ticket: draft.ID, Message: draft.Kind == events.Message && draft.Task == 0, Terminal: terminal,
		})
		if err != nil {
			return err
		}
		if draft.Data.Answers == 0 && terminal != nil && !draft.Data.Automatic {
			t.Warnings = opened.Warnings
		}
		reply, err := l.request(ctx, events.SaySubject(t.Conversation, events.User), proposal, receiptTimeout)
		if err != nil {
			return err
		}
		receipt = events.Receipt{}
		switch err := json.Unmarshal(reply.Data, &receipt); {
		case receipt.Retry:
			return errRetry
		case receipt.Refusal != "":
			return errors.New(receipt.Refusal)
		default:
			return err
		}
	})
	return receipt, err
}
