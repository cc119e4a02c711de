package lua

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"runtime"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// settings returns the script's settings with their variables expanded.
func (s *session) settings() (json.RawMessage, error) {
	if !bytes.Contains(s.script.Config, []byte("${")) {
		return s.script.Config, nil
	}
	var config any
	if err := json.Unmarshal(s.script.Config, &config); err != nil {
		return nil, err
	}
	config, err := s.expandAll(config)
	if err != nil {
		return nil, err
	}
	return json.Marshal(config)
}

func (s *session) expandAll(value any) (_ any, err error) {
	switch value := value.(type) {
	case string:
		return s.expand(value)
	case []any:
		for i := range value {
			if value[i], err = s.expandAll(value[i]); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		for key := range value {
			if value[key], err = s.expandAll(value[key]); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}

func (s *session) expand(text string) (string, error) {
	refused := ""
	text, err := resources.Expand(text, func(name string) (string, bool) {
		if !s.trusted {
			refused = name
			return "", true
		}
		return s.lookup(name)
	})
	switch {
	case refused != "":
		return "", s.failure(resources.CodeUntrusted, "review it with `agt trust`", "its settings read ${%s}, which needs trust", refused)
	case err != nil:
		return "", s.failure(resources.CodeFailed, "", "in its settings: %v", err)
	}
	return text, nil
}

func (s *session) getenv(_ context.Context, name string) (any, error) {
	if !slices.Contains(s.allowed.env, name) {
		return nil, fmt.Errorf("%s is not in allow_env of [%s]", name, s.allowed.table)
	}
	if value, ok := s.lookup(name); ok {
		return value, nil
	}
	return nil, nil
}

// lookup reads a variable, and remembers its value if that may be a credential.
func (s *session) lookup(name string) (string, bool) {
	for _, entry := range slices.Backward(s.options.Environ) {
		key, value, _ := strings.Cut(entry, "=")
		if key != name && (runtime.GOOS != "windows" || !strings.EqualFold(key, name)) {
			continue
		}
		if mayBeSecret(name, value) && !slices.Contains(s.secrets, value) {
			s.secrets = append(s.secrets, value, url.QueryEscape(value))
			if s.options.Secret != nil {
				s.options.Secret(value)
			}
		}
		return value, true
	}
	return "", false
}

// minTokenLength is the length from which any value may be a credential.
const minTokenLength = 16

// mayBeSecret spares values such as a region or a site's address, which a
// script's results need to show.
func mayBeSecret(name, value string) bool {
	for _, word := range []string{"KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL"} {
		if strings.Contains(strings.ToUpper(name), word) {
			return len(value) >= 4
		}
	}
	if u, err := url.Parse(value); err == nil && strings.TrimSuffix(value, "/") == u.Scheme+"://"+u.Host {
		return false
	}
	return len(value) >= minTokenLength
}

func (s *session) mask(text string) string {
	for _, secret := range s.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return text
}
