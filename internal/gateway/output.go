package gateway

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// output is one answer. A stream begins only with its first event, so that an earlier failure still has a status.
type output struct {
	http.ResponseWriter
	streaming bool
}

func (o *output) write(text []byte) error {
	control := http.NewResponseController(o.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(transferTime))
	if _, err := o.Write(text); err != nil {
		return err
	}
	return control.Flush()
}

func (o *output) event(data []byte) error {
	if !o.streaming {
		o.streaming = true
		o.Header().Set("Content-Type", "text/event-stream")
	}
	return o.write(fmt.Appendf(nil, "data: %s\n\n", data))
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
