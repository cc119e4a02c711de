package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/engine/model"
)

const (
	maxListPages = 20
	// maxNamed bounds the models that an error names. A gateway has hundreds.
	maxNamed    = 20
	listTimeout = 10 * time.Second
)

// listedModel is an entry of a list of models. Each server has its own field for the context window and the shutdown date.
type listedModel struct {
	ID      string `json:"id"`
	OwnedBy Text   `json:"owned_by"`

	MaxInputTokens   Count `json:"max_input_tokens"`   // Anthropic
	ContextLength    Count `json:"context_length"`     // OpenRouter
	ContextWindow    Count `json:"context_window"`     // Groq
	MaxContextLength Count `json:"max_context_length"` // Mistral
	MaxModelLen      Count `json:"max_model_len"`      // vLLM

	ShutdownDate   Text `json:"shutdown_date"`   // OpenAI
	RetiresAt      Text `json:"retires_at"`      // Anthropic
	ExpirationDate Text `json:"expiration_date"` // OpenRouter
}

func (l listedModel) info() model.Info {
	window := cmp.Or(l.MaxInputTokens, l.ContextLength, l.ContextWindow, l.MaxContextLength, l.MaxModelLen)
	info := model.Info{ID: l.ID, ContextWindow: int(window)}
	if l.OwnedBy == "google" { // Gemini lists models/NAME, and its manual says to ask for NAME
		info.ID = strings.TrimPrefix(l.ID, "models/")
	}
	day, _, _ := strings.Cut(string(cmp.Or(l.ShutdownDate, l.RetiresAt, l.ExpirationDate)), "T")
	if _, err := time.Parse(time.DateOnly, day); err == nil {
		info.ShutdownDate = day
	}
	return info
}

type modelPage struct {
	Data    []listedModel `json:"data"`
	HasMore bool          `json:"has_more"`
	LastID  string        `json:"last_id"`
}

// ListModels reads, without retries, a list in OpenAI's or Anthropic's shape.
func (c *Client) ListModels(ctx context.Context, path string) ([]model.Info, error) {
	var models []model.Info
	query := ""
	for range maxListPages {
		page, err := c.fetchPage(ctx, path+query)
		if err != nil {
			return nil, err
		}
		for _, listed := range page.Data {
			models = append(models, listed.info())
		}
		if !page.HasMore || page.LastID == "" {
			return models, nil
		}
		query = "?after_id=" + url.QueryEscape(page.LastID)
	}
	return nil, c.Unreadable("its list of models does not end")
}

func (c *Client) fetchPage(ctx context.Context, path string) (modelPage, error) {
	var page modelPage
	var data json.RawMessage
	err := c.Fetch(ctx, path, nil, &data)
	switch {
	case err != nil:
	case data[0] == '[':
		err = c.Decode(data, &page.Data)
	default:
		err = c.Decode(data, &page)
	}
	return page, err
}

// Models implements [model.Lister].
func (m *Model) Models(ctx context.Context) ([]model.Info, error) {
	var models []model.Info
	err := m.Client.Retry(ctx, func(ctx context.Context) (err error) {
		models, err = m.sortedModels(ctx)
		return err
	})
	return models, err
}

func (m *Model) sortedModels(ctx context.Context) ([]model.Info, error) {
	models, err := m.List(ctx)
	models = slices.DeleteFunc(models, func(info model.Info) bool { return info.ID == "" })
	slices.SortStableFunc(models, func(a, b model.Info) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(models, func(a, b model.Info) bool { return a.ID == b.ID }), err
}

// nameOthers adds the provider's models to the failure for an unknown model.
// The names that are most like the unknown one come first.
func (m *Model) nameOthers(ctx context.Context, f *failure) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	f.cause.Hint = "choose another with agt model use MODEL" + m.Install
	models, err := m.sortedModels(ctx)
	if err != nil {
		return
	}
	wanted := m.Client.model
	if slices.ContainsFunc(models, func(info model.Info) bool { return info.ID == wanted }) {
		return // it is listed but cannot be used, and the provider's message says why
	}
	slices.SortStableFunc(models, func(a, b model.Info) int { return sharedStart(b.ID, wanted) - sharedStart(a.ID, wanted) })
	var names []string
	for _, info := range models[:min(len(models), maxNamed)] {
		names = append(names, m.Client.short(info.ID))
	}
	if rest := len(models) - len(names); rest > 0 {
		names = append(names, fmt.Sprintf("and %d more (agt model list)", rest))
	}
	has := cmp.Or(strings.Join(names, ", "), "no models")
	f.cause.Message = strings.TrimSuffix(f.cause.Message, ".") + "; the provider has " + has
}

func sharedStart(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
