package lua

import (
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"testing"

	glua "github.com/yuin/gopher-lua"

	"github.com/agt/agt/resources"
)

// FuzzRequests gives the parent a line from the child of a profile, which may only read the index.
func FuzzRequests(f *testing.F) {
	f.Add([]byte(`{"Call":"context.search","Value":{"query":"q","limit":2,"since":"2025-01-31","sources":["s"]}}`))
	f.Add([]byte(`{"Call":"context.get","Value":"d1"}`))
	f.Add([]byte(`{"Call":"log","Value":{"Level":"info","Text":"t"}}`))
	f.Add([]byte(`{"Call":"env.get","Value":"HOME"}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		var m message
		if json.Unmarshal(line, &m) != nil {
			return
		}
		s := &session{Runner: NewRunner(Options{Log: func(string) {}}), script: &resources.Script{}, knowledge: shelf{}}
		if _, err := s.answer(t.Context(), m); err == nil && m.Call != "log" && !strings.HasPrefix(m.Call, "context.") {
			t.Errorf("a profile got an answer to %s", m.Call)
		}
	})
}

// FuzzJSON checks that a value which has been through Lua once comes through again unchanged.
func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"a":[1,null,"b",[],{}],"1":-2.5e10,"c":{"d":false}}`))
	v := newVM(f.Context(), nil, job{})
	through := func(data []byte) ([]byte, error) {
		var value any
		if err := json.Unmarshal(data, &value); err != nil {
			return nil, err
		}
		value, err := v.toGo(v.toLua(value))
		if err != nil {
			return nil, err
		}
		return json.Marshal(value)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		once, err := through(data)
		if err != nil {
			return
		}
		if twice, err := through(once); err != nil || string(twice) != string(once) {
			t.Errorf("%s became %s, %v", once, twice, err)
		}
	})
}

// FuzzFormat checks that string.format fails as Lua does, and never shows Go's complaints.
func FuzzFormat(f *testing.F) {
	f.Add("%5.2f %-3s| %% %x", 1.5)
	f.Add("%c%q%", 65.0)
	f.Add("%1.2.3d", 1.0)
	f.Add("%99999999d", 1.0)
	v := newVM(f.Context(), nil, job{})
	f.Fuzz(func(t *testing.T, text string, number float64) {
		defer v.SetTop(0)
		n := glua.LNumber(number)
		err := v.CallByParam(glua.P{Fn: v.NewFunction(format), NRet: 1, Protect: true}, glua.LString(text), n, n, n)
		if failure, ok := errors.AsType[*glua.ApiError](err); ok && failure.Type == glua.ApiErrorPanic {
			t.Fatal(err)
		}
		if got := v.Get(-1).String(); err == nil && strings.Contains(got, "%!") && !strings.ContainsAny(text, "!c") {
			t.Errorf("formatted as %.100q", got)
		}
	})
}

func FuzzHostMatches(f *testing.F) {
	f.Add("https://api.example.com:8443/a")
	f.Add("http://example.com@example.org/")
	f.Fuzz(func(t *testing.T, address string) {
		target, err := url.Parse(address)
		if err != nil {
			return
		}
		host := strings.TrimSuffix(strings.ToLower(target.Hostname()), ".")
		if hostMatches("*.example.com", target) && !strings.HasSuffix(host, ".example.com") {
			t.Errorf("*.example.com admits %s", host)
		}
		if hostMatches("example.com:8443", target) && (host != "example.com" || target.Port() != "8443") {
			t.Errorf("example.com:8443 admits %s", target.Host)
		}
	})
}
