package providers

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// A host of community models lists over 20,000, in about 8 MB.
func TestALongListOfModelsIsRead(t *testing.T) {
	const model = `{"id":"a/b","is_gated":false,"created":1,"model_class":"c","owned_by":"d","context_length":32768,"max_completion_tokens":4096,` +
		`"concurrency_cost":1,"features":{"tool_use":true},"pricing":{"prompt":"0","completion":"0","image":"0","request":"0"}},`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":[`+strings.Repeat(model, 22_000)+`{}]}`)
	}))
	defer server.Close()
	list, err := Endpoint{}.get(t.Context(), "", server.URL)
	same(t, fmt.Sprint(err, len(list.Data)), "<nil> 22001")
}
