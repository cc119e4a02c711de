package wire_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// fails checks that err is a user's error of the given class (nil for plain), and returns its words.
func fails(t *testing.T, err, class error) string {
	t.Helper()
	user, ok := errors.AsType[*resources.Error](err)
	if !ok || user.Hint == "" {
		t.Fatalf("got %v, want an error with a hint", err)
	}
	for _, sentinel := range []error{model.ErrUnavailable, model.ErrContextWindow, model.ErrUnknownModel} {
		if errors.Is(err, sentinel) != errors.Is(class, sentinel) {
			t.Errorf("%q: want the class %v", err, class)
		}
	}
	words := err.Error() + "\n" + user.Hint
	lacks(t, words, key, "private", "\x1b")
	return words
}

func TestFailures(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		partial := append(a.text("Hi"), a.call(1, "c1", "write", "{}")...)
		for _, test := range []struct {
			name     string
			reply    http.HandlerFunc
			class    error
			requests int
			want     string
		}{
			{"bad key", refuse(401, `{"error":{"message":"private"}}`), nil, 1, "MY_KEY"},
			{"limited for a day", refuse(429, "", "Retry-After", "86400"), model.ErrUnavailable, 1, "try again in 24h"},
			{"no quota", refuse(429, `{"error":{"code":"insufficient_quota"}}`), model.ErrUnavailable, 1, "out of quota"},
			{"no credit", refuse(400, `{"error":{"message":"Your credit balance is too low"}}`), model.ErrUnavailable, 1, "out of quota"},
			{"outage", refuse(503, "<p>private</p>", "Retry-After-Ms", "1"), model.ErrUnavailable, 4, "HTTP 503"},
			{"conflict", refuse(409, "", "Retry-After-Ms", "1"), model.ErrUnavailable, 4, "HTTP 409"},
			{"mistyped", stream(partial, []string{a.mistyped}, a.ends[model.StopDone]), nil, 1, a.field + " cannot be"},
			{"call of no tool", a.answer(a.call(1, "c1", "", "{}")), nil, 1, "has no name"},
			{"other JSON", refuse(200, `{"ok":"private"}`, "Content-Type", "application/json"), nil, 1, "another shape"},
			{"context window", refuse(400, a.overflow), model.ErrContextWindow, 1, "more than it can take"},
			{"context window in a stream", stream([]string{a.overflow}), model.ErrContextWindow, 1, "more than it can take"},
			{"unknown model", refuse(404, `{"error":"model 'm' not found"}`), model.ErrUnknownModel, 1, "model 'm' not found"},
			{"echoed key", refuse(400, `{"error":{"message":"bad\u001b `+key+strings.Repeat("!", 400)+`private"},"debug":"private"}`), nil, 1, "bad ***!"},
			{"web page", refuse(200, "<html>private</html>"), nil, 1, "text/html"},
			{"not JSON", stream([]string{"{private"}), nil, 1, "does not follow"},
			{"no final event", stream(partial), model.ErrUnavailable, 1, "broke off"},
			{"error after text", stream(partial, []string{a.failure}), model.ErrUnavailable, 1, "Oops"},
		} {
			t.Run(test.name, func(t *testing.T) {
				server := serve(t, test.reply)
				req := question("write")
				req.OnText = func(string) {}
				resp, err := a.open(t, server.settings()).Generate(t.Context(), req)
				holds(t, fails(t, err, test.class), test.want, server.URL)
				if n := len(server.requests()); n != test.requests || resp.Message.Parts != nil {
					t.Errorf("%d requests, want %d; response %v", n, test.requests, resp)
				}
			})
		}
	})
}

func TestDoneAloneDoesNotCompleteATurn(t *testing.T) {
	for _, a := range []api{responsesAPI(), chatAPI()} {
		req := question()
		req.OnText = func(string) {}
		_, err := a.open(t, serve(t, stream(a.text("Hi"), []string{"[DONE]"})).settings()).Generate(t.Context(), req)
		holds(t, fails(t, err, model.ErrUnavailable), "broke off")
	}
}

func TestRetries(t *testing.T) {
	t.Parallel()
	eachAPI(t, func(t *testing.T, a api) {
		server := serve(t, stream(a.call(1, "c1", "write", "{}")), refuse(429, "", "Retry-After", "0"), a.answer(a.text("Hi")))
		if got := generate(t, a.open(t, server.settings()), question()).Message; got.Text() != "Hi" || got.Calls() != nil {
			t.Errorf("got %v", got)
		}
	})
}

func TestUnreachable(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		server := serve(t, a.answer())
		server.Close()
		s := server.settings()
		s.BaseURL += "?token=private"
		_, err := a.open(t, s).Generate(t.Context(), question())
		holds(t, fails(t, err, nil), server.URL, "cannot be reached")
	})
}

func TestAServerThatGoesAwayMidRunIsAnOutage(t *testing.T) {
	t.Parallel()
	a := chatAPI()
	server := serve(t, a.answer(a.call(0, "c1", "search", "{}")))
	m := a.open(t, server.settings())
	turn := generate(t, m, question()).Message
	server.Close()
	_, err := m.Generate(t.Context(), answered(question(), turn, model.Result{}))
	fails(t, err, model.ErrUnavailable)
}

func TestAServerThatDiesOfTheFirstRequestIsAnOutage(t *testing.T) {
	t.Parallel()
	dying := httptest.NewUnstartedServer(nil)
	dying.Config.Handler = http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		_ = dying.Listener.Close()
		panic(http.ErrAbortHandler)
	})
	dying.Start()
	defer dying.Close()
	_, err := chatAPI().open(t, model.Settings{Model: "m", BaseURL: dying.URL}).Generate(t.Context(), question())
	fails(t, err, model.ErrUnavailable)
}

func TestRedirectsStayAtTheOrigin(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		other := serve(t, a.answer())
		server := serve(t, refuse(307, "", "Location", "/moved"), refuse(307, "", "Location", other.URL))
		_, err := a.open(t, server.settings()).Generate(t.Context(), question())
		holds(t, fails(t, err, nil), "redirects to "+other.URL)
		if len(server.requests()) != 2 || len(other.requests()) != 0 {
			t.Errorf("requests: %v, and to the other origin %v", server.requests(), other.requests())
		}
	})
}

func TestTimeoutAndCancellation(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		s := serve(t, func(w http.ResponseWriter, r *http.Request) {
			stream(a.text("Hi"))(w, r)
			<-r.Context().Done()
		}).settings()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		req := question()
		req.OnText = func(string) { cancel() }
		if _, err := a.open(t, s).Generate(ctx, req); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}

		s.Timeout = 20 * time.Millisecond
		_, err := a.open(t, s).Generate(t.Context(), question())
		holds(t, fails(t, err, model.ErrUnavailable), "timeout_seconds")
	})
}

func TestBadSettings(t *testing.T) {
	each(t, hostedAPIs(), func(t *testing.T, a api) {
		for want, s := range map[string]model.Settings{
			"_API_KEY is not set": {Model: "m"},
			"MY_KEY is not set":   {Model: "m", APIKeyEnv: "MY_KEY"},
			"no model":            {APIKey: key},
			"line break":          {Model: "m", APIKey: "private\nkey"},
			"http or https":       {Model: "m", BaseURL: "localhost:8080"},
			"X-Team":              {BaseURL: "http://localhost", Extra: &model.Extra{Headers: map[string]string{"X-Team": "private\nb"}}},
			"extra_body":          {BaseURL: "http://localhost", Extra: &model.Extra{Body: []byte("[]")}},
			"password":            {Model: "m", BaseURL: "http://me:private@localhost"},
		} {
			_, err := a.provider(s)
			holds(t, fails(t, err, nil), want)
		}
	})
	_, err := messagesAPI().provider(model.Settings{Model: "m", APIKey: key, Temperature: new(1.0)})
	holds(t, fmt.Sprint(err), "no temperature")
}
