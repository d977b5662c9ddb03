package acp

import (
	"bytes"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"orkas/events"
)

// startedOver sets a reply off from an attempt at it that went another way, since the protocol cannot take text back.
const startedOver = "\n\n*(That was cut short. The reply is:)*\n\n"

// voice is the editor's one stream of agent text. One reply at a time holds it, and other text waits.
type voice struct {
	send func(sdk.SessionUpdate)
	// spoken is set if there has been text since the user's last message.
	spoken bool

	// busy is set while task's reply, by speaker, holds the stream.
	busy          bool
	task          int
	speaker       string
	begun         bool
	thought, text draft
	waiting       []func()
}

// stream passes on a live piece, unless another reply holds the stream.
func (v *voice) stream(e *events.Event) (passed bool) {
	if !v.hold(e) {
		return false
	}
	if e.Kind == events.Thought {
		v.think(v.thought.add(e.Data.Text))
	} else {
		v.write(v.text.add(e.Data.Text))
	}
	return true
}

// commit passes on what the editor lacks of a whole reply.
func (v *voice) commit(e *events.Event) {
	if !v.hold(e) {
		v.waiting = append(v.waiting, func() { v.commit(e) })
		return
	}
	if e.Data.Reasoning != nil {
		v.think(v.thought.complete(e.Data.Reasoning.Text))
	}
	v.write(v.text.complete(e.Data.Text))
	v.yield()
}

// say passes on a paragraph that no model streams.
func (v *voice) say(text string) {
	v.commit(&events.Event{From: events.Commander, Task: -1, Data: events.Data{Text: text}})
}

// listen notes that the editor has shown a message of the user's.
func (v *voice) listen() { v.spoken = v.spoken && v.busy }

// restart expects a task's reply from its start again.
func (v *voice) restart(task int) {
	if v.task == task {
		v.thought.at, v.text.at = 0, 0
	}
}

// yield frees the stream.
func (v *voice) yield() {
	waiting := v.waiting
	*v = voice{send: v.send, spoken: v.spoken}
	for _, speak := range waiting {
		speak()
	}
}

func (v *voice) hold(e *events.Event) bool {
	if !v.busy {
		v.busy, v.task, v.speaker = true, e.Task, e.From
	}
	return v.task == e.Task
}

func (v *voice) think(text string) {
	if text != "" {
		v.send(sdk.UpdateAgentThoughtText(text))
	}
}

func (v *voice) write(text string) {
	if text == "" {
		return
	}
	if !v.begun && v.speaker != events.Commander {
		text = "**" + v.speaker + ":**\n\n" + text
	}
	if !v.begun && v.spoken {
		text = "\n\n" + text
	}
	v.begun, v.spoken = true, true
	v.send(sdk.UpdateAgentMessageText(text))
}

// draft is what the editor has of a text, and how far into it the model's present attempt has come.
type draft struct {
	shown []byte
	at    int
}

// add takes the attempt's next piece, and returns what is new to the editor.
func (d *draft) add(piece string) string {
	overlap := min(len(piece), len(d.shown)-d.at)
	news := piece[overlap:]
	if string(d.shown[d.at:d.at+overlap]) != piece[:overlap] {
		d.shown = append(d.shown[:d.at], piece...)
		news = startedOver + string(d.shown)
	} else {
		d.shown = append(d.shown, news...)
	}
	d.at += len(piece)
	return news
}

// complete takes the whole text, whose outer white space may have been trimmed, and returns what is new to the editor.
func (d *draft) complete(text string) string {
	const space = " \t\r\n"
	if len(d.shown) == 0 {
		return text
	}
	shown := string(bytes.TrimLeft(d.shown, space))
	if rest, ok := strings.CutPrefix(strings.TrimLeft(text, space), shown); ok {
		return rest
	} else if text == "" || strings.Trim(text, space) == strings.TrimRight(shown, space) {
		return ""
	}
	return startedOver + text
}
