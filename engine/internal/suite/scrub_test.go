package suite

import (
	"testing"

	"github.com/agt/agt/engine/internal/secret"
)

func TestScrubbingTakesOutOnlyWhatBelongsToTheMachine(t *testing.T) {
	s := scrubber{secrets: new(secret.Set), folders: []folder{{`C:\work`, "<project-root>"}, {"/app", "<project-root>"}}}
	s.secrets.Add("hush-hush-0123456789")
	for text, want := range map[string]string{
		"/app/main.go, in /app.":                "<project-root>/main.go, in <project-root>.",
		"/application and src/app":              "/application and src/app",
		"sent hush-hush-0123456789":             "sent " + secret.Mask,
		`{"file": "C:\\work\\a.go"}`:            `{"file":"<project-root>\\a.go"}`,
		`{"text": "password = \"hunter22\""}`:   `{"text":"password = \"****\""}`,
		`{"b": "one\ntwo", "a": 1.0}`:           `{"b": "one\ntwo", "a": 1.0}`,
		`{"password": "hunter22", "user": "a"}`: `{"password": "****", "user": "a"}`,
	} {
		got := s.text(text)
		if got != want || s.text(got) != got {
			t.Errorf("%s\n  got %s\nagain %s\n want %s", text, got, s.text(got), want)
		}
	}
	got := string(s.json([]byte(`{"user": "a", "api_key": "hunter22", "id": 12345678901234567890}`)))
	if want := `{"api_key":"****","id":12345678901234567890,"user":"a"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
