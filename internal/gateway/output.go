package gateway

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// keepAlivePeriod is well within the time for which clients and proxies put up with silence.
const keepAlivePeriod = 5 * time.Second

// output is one answer. A stream begins only with its first event, so that an earlier failure still has a status.
type output struct {
	http.ResponseWriter
	streaming bool
	// written is when the client was last sent anything.
	written time.Time
}

func (o *output) write(text []byte) error {
	control := http.NewResponseController(o.ResponseWriter)
	o.written = time.Now()
	_ = control.SetWriteDeadline(o.written.Add(transferTime))
	if _, err := o.Write(text); err != nil {
		return err
	}
	return control.Flush()
}

func (o *output) event(data []byte) error { return o.stream(fmt.Appendf(nil, "data: %s\n\n", data)) }

// keepAlive shows that the model is at work, with a comment if nothing has been sent lately.
func (o *output) keepAlive() error {
	if time.Since(o.written) < keepAlivePeriod {
		return nil
	}
	return o.stream([]byte(": working\n\n"))
}

func (o *output) stream(text []byte) error {
	if !o.streaming {
		o.streaming = true
		o.Header().Set("Content-Type", "text/event-stream")
	}
	return o.write(text)
}

// send writes the whole answer.
func send[Value any](o *output, value Value) error {
	raw, err := json.Marshal(value)
	if err != nil {
		return err
	}
	o.Header().Set("Content-Type", "application/json")
	return o.write(raw)
}

type errorBody struct {
	Error struct {
		Message string `json:"message"`
		Code    string `json:"code"`
	} `json:"error"`
}

func (o *output) refuse(r *refusal) {
	var body errorBody
	body.Error.Message, body.Error.Code = r.message, r.code
	raw, _ := json.Marshal(body) // strings always encode
	if o.streaming {
		_ = o.event(raw) // the client may have gone
		return
	}
	o.Header().Set("Content-Type", "application/json")
	o.WriteHeader(r.status)
	_ = o.write(raw)
}
