package lua

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/index"
	"github.com/agt/agt/resources"
)

// Scanner returns the items of the script connector with this name. No part of the
// script is evaluated until a scan, so the caller checks trust before that.
func (r *Runner) Scanner(name string, connector *resources.Connector) index.Scanner {
	return scanner{r, name, connector}
}

type scanner struct {
	runner    *Runner
	name      string
	connector *resources.Connector
}

func (c scanner) Scan(ctx context.Context, visit func(index.Item) error) error {
	allowed := &allowance{table: "connectors.script." + c.name, hosts: c.connector.AllowHosts, env: c.connector.AllowEnv}
	s := &session{Runner: c.runner, script: c.connector.Script, allowed: allowed, trusted: true}
	value, err := s.run(ctx, entryScan, nil)
	if err != nil {
		return err
	}
	// Only a list will do. A forgotten `return` must not look like a source that has become empty.
	var listed []json.RawMessage
	if json.Unmarshal(value, &listed) != nil || listed == nil {
		return s.failure(resources.CodeFailed, itemHint, "connector.scan must return a list of items")
	}
	for i, fields := range listed {
		item, err := s.item(fields)
		if err != nil {
			return s.failure(resources.CodeFailed, itemHint, "item %d: %v", i+1, err)
		}
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

const itemHint = `an item is { source_id = "…", body = "…" }, and may have title, source_url and updated_at`

// item checks what a script gave as an item, and masks the script's credentials in it.
func (s *session) item(value json.RawMessage) (index.Item, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(value, &fields) != nil || fields == nil {
		return index.Item{}, errors.New("it is not a table of keys")
	}
	known := []string{"source_id", "body", "title", "source_url", "updated_at"}
	texts := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, key) {
			if suggestion := resources.Suggest(key, known); suggestion != "" {
				return index.Item{}, fmt.Errorf("unknown key %q; %s", key, suggestion)
			}
			continue
		}
		text, ok := asText(fields[key])
		if !ok {
			return index.Item{}, fmt.Errorf("%s must be a string", key)
		}
		texts[key] = s.maskInItem(text)
	}
	body, hasBody := texts["body"]
	if texts["source_id"] == "" {
		return index.Item{}, errors.New("it has no source_id")
	}
	if isRounded(fields["source_id"]) {
		return index.Item{}, fmt.Errorf("its source_id, about %s, is too large for a Lua number to hold exactly; give it as a string", fields["source_id"])
	}
	if !hasBody {
		return index.Item{}, fmt.Errorf("%.100q has no body", texts["source_id"])
	}
	updated, err := parseTime(texts["updated_at"])
	return index.Item{
		SourceID:  texts["source_id"],
		Title:     fmt.Sprintf("%.300s", strings.Join(strings.Fields(texts["title"]), " ")),
		SourceURL: texts["source_url"],
		UpdatedAt: cmp.Or(updated, time.Now()),
		Size:      int64(len(body)),
		Version:   digest.Of(body, texts["updated_at"]),
		Read:      func(context.Context) ([]byte, error) { return []byte(body), nil },
	}, err
}

// maskInItem is mask, but spares short values. A variable such as PROJECT_KEY
// is named like a credential, and its value is part of every id.
func (s *session) maskInItem(text string) string {
	for _, secret := range s.secrets {
		if len(secret) >= minTokenLength {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}

// asText takes a number for a string, as Lua does.
func asText(value json.RawMessage) (text string, ok bool) {
	if json.Unmarshal(value, &text) == nil {
		return text, true
	}
	var number json.Number
	err := json.Unmarshal(value, &number)
	return number.String(), err == nil
}

// isRounded reports whether value is a number past those that Lua's floats can all tell apart.
func isRounded(value json.RawMessage) bool {
	var number float64
	return json.Unmarshal(value, &number) == nil && math.Abs(number) >= 1<<53
}

// parseTime reads the forms that web APIs give. One with no zone is UTC, and no text is the zero time.
func parseTime(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	// A number of seconds past this, in the year 5138, is a number of milliseconds.
	const maxSeconds = 1e11
	number, err := strconv.ParseFloat(text, 64)
	if err == nil && number >= 0 && number < maxSeconds*1000 {
		if number >= maxSeconds {
			number /= 1000
		}
		return time.Unix(int64(number), 0), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateTime, time.DateOnly} {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, nil
		}
	}
	return time.Time{}, fmt.Errorf("updated_at is %.60q, not a time such as 2025-01-31T09:30:00Z or seconds since 1970", text)
}
