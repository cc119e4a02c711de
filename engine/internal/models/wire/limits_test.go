package wire_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/agt/agt/engine/internal/models/openai"
)

// endless sends head, and then repeats tail until the client hangs up.
func endless(status int, head, tail string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		block := []byte(strings.Repeat(tail, 1+32<<10/len(tail)))
		for _, err := io.WriteString(w, head); err == nil; {
			_, err = w.Write(block)
		}
	}
}

func framed(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func refusedAtOnce(t *testing.T, a api, reply http.HandlerFunc, want string) {
	t.Helper()
	server := serve(t, reply)
	_, err := a.open(t, server.settings()).Generate(t.Context(), question())
	holds(t, fails(t, err, nil), want)
	if n := len(server.requests()); n != 1 {
		t.Errorf("made %d requests", n)
	}
}

// The APIs share one stream reader, so one of them stands for all.
func TestEndlessStreamsAreRefused(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for name, test := range map[string]struct {
		reply http.HandlerFunc
		want  string
	}{
		"line":        {endless(200, `data: {"a":"`, "x"), "one event of over 8 MiB"},
		"lines":       {endless(200, "", "data: "+long+"\n"), "one event of over 8 MiB"},
		"value":       {endless(200, `{"a":"`, "x"), "one event of over 8 MiB"},
		"values":      {stream([]string{`{"choices":[` + strings.Repeat("{},", 300_000) + `{}]}`}), "250000 JSON values"},
		"many values": {endless(200, "", framed(`{"a":"`+strings.Repeat(",", 200_000)+`"}`)), "5000000 JSON values"},
		"stream":      {endless(200, "", ": "+long+"\n\n"), "a stream of over 128 MiB"},
		"error":       {endless(400, `{"error":"`, "x"), "HTTP 400"},
	} {
		t.Run(name, func(t *testing.T) { refusedAtOnce(t, chatAPI(), test.reply, test.want) })
	}
}

func TestEndlessTurnsAreRefused(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		text := a.text(strings.Repeat("x", 1<<20))
		refusedAtOnce(t, a, endless(200, "", framed(text...)), "an answer of over 16 MiB")
		call := a.call(1, "", "a", "{}")
		refusedAtOnce(t, a, endless(200, "", framed(call...)), "over 1024 calls")
	})
}

func TestEndlessEmbeddingsAreRefused(t *testing.T) {
	e, err := openai.NewEmbedder(serve(t, endless(200, `{"data":[{"embedding":[`, "1,")).settings(), 0)
	if err != nil {
		t.Fatal(err)
	}
	_, err = e.Embed(t.Context(), []string{"a"})
	holds(t, fails(t, err, nil), "over 64 MiB")
}
