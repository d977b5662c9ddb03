package providers

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestEmbedKeepsOrderAcrossBatches(t *testing.T) {
	s := newStub(t, chatSpeech).serves(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var data []string
		for i, text := range slices.Backward(gjson.GetBytes(body, "input").Array()) {
			data = append(data, fmt.Sprintf(`{"index":%d,"embedding":[%s]}`, i, text.Str))
		}
		fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(data, ","))
	})
	var texts []string
	for i := range 250 {
		texts = append(texts, strconv.Itoa(i))
	}
	texts[0] += strings.Repeat(" ", maxEmbedBytes)
	vectors, err := Embed(t.Context(), s.endpoint, stubKey, texts)
	same(t, fmt.Sprint(err, len(vectors), len(s.requests())), "<nil> 250 4")
	for i, vector := range vectors {
		same(t, vector[0], float32(i))
	}
}

func TestGenerateImage(t *testing.T) {
	s := newStub(t, responsesSpeech).answers(200, `{"data":[{"b64_json":"iVBORw0KGgo="}]}`)
	for model, want := range map[string]string{"gpt-image-1": "!response_format", "dall-e-3": `"b64_json"`} {
		image, err := GenerateImage(t.Context(), s.as("openai", model).endpoint, stubKey, "a cat")
		same(t, fmt.Sprint(image, err), fmt.Sprint(snapshot, nil))
		s.holds("a cat", want)
	}
}

func TestEmbedAndGenerateImageFailAsWiresDo(t *testing.T) {
	for _, test := range []struct {
		spoken     speech
		status     int
		body, want string
		class      Class
	}{
		{chatSpeech, 401, errorBody("bad "+stubKey, ""), "HTTP 401: bad [key]", Auth},
		{chatSpeech, 200, errorBody("no credit", `,"code":402`), "no credit", Quota},
		{chatSpeech, 200, "<html>", "check the provider's URL", Missing},
		{chatSpeech, 200, `{"data":[]}`, "the server", Missing},
		{anthropicSpeech, 200, "", "another provider", Missing},
	} {
		endpoint := newStub(t, test.spoken).answers(test.status, test.body).endpoint
		_, embedding := Embed(t.Context(), endpoint, stubKey, []string{"a"})
		_, drawing := GenerateImage(t.Context(), endpoint, stubKey, "a")
		for _, err := range []error{embedding, drawing} {
			if fault, ok := errors.AsType[*Error](err); !ok || fault.Class != test.class || !strings.Contains(fault.Message, test.want) {
				t.Errorf("want %q, got %#v", test.want, err)
			}
		}
	}
}

func TestAFullBatchOfWideVectorsIsRead(t *testing.T) {
	vector := `{"embedding":[` + strings.Repeat("\n        -0.012345678901234567,", 4095) + "1]}"
	s := newStub(t, chatSpeech).answers(200, `{"data":[`+strings.Repeat(vector+",", maxEmbedTexts-1)+vector+"]}")
	vectors, err := Embed(t.Context(), s.endpoint, stubKey, make([]string, maxEmbedTexts))
	same(t, fmt.Sprint(err, len(vectors)), "<nil> 100")
}
