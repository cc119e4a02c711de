package models

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/agt/agt/engine/internal/models/provider"
	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

const exportIt = "export it in the shell that runs agt"

func (h Host) lookupEnv(name string) (string, bool) { return proc.LookupEnv(h.Environ, name) }

// readKey fills in the key from its variable. With a base_url, the provider's standard variable
// is read only if the settings name it, so that the key never goes to another server by default.
func (h Host) readKey(providerName string, settings *model.Settings) error {
	if settings.BaseURL == "" {
		settings.APIKeyEnv = cmp.Or(settings.APIKeyEnv, provider.Named(providerName).KeyEnv)
	}
	if settings.APIKeyEnv == "" {
		return nil
	}
	settings.APIKey, _ = h.lookupEnv(settings.APIKeyEnv)
	if settings.APIKey == "" {
		return resources.CodeMissingKey.Errorf("%s is not set, and provider %s needs its key from it",
			settings.APIKeyEnv, providerName).
			WithHint(exportIt)
	}
	h.Secrets().Add(settings.APIKey)
	return nil
}

// headers returns a model's headers with their variables read.
func (h Host) headers(m *resources.Model) (map[string]string, error) {
	headers := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(m.HTTPHeaders)) {
		value, err := resources.Expand(m.HTTPHeaders[name], h.lookupEnv)
		if err != nil {
			return nil, fmt.Errorf("the header %s at %s: %w", name, m.Origin.At("http_headers", name), err)
		}
		value = strings.TrimSpace(value)
		line := fmt.Sprintf("%s = %q", name, value)
		if resources.Mask(line) != line { // the name or the value looks like a credential's
			h.keepSecret(value)
		}
		headers[http.CanonicalHeaderKey(name)] = value
	}
	for _, name := range slices.Sorted(maps.Keys(m.EnvHTTPHeaders)) {
		variable := m.EnvHTTPHeaders[name]
		value, _ := h.lookupEnv(variable)
		value = strings.TrimSpace(value)
		if value == "" {
			return nil, resources.CodeMissingKey.Errorf("%s is not set, and the header %s needs its value from it",
				variable, name).
				WithHint(exportIt)
		}
		h.keepSecret(value)
		headers[http.CanonicalHeaderKey(name)] = value
	}
	for name, value := range headers {
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, resources.CodeInvalid.Errorf("the header %s holds a line break or another control character", name).
				WithHint("check the variable that it comes from")
		}
	}
	return headers, nil
}

// keepSecret masks a header's value from now on, except for a scheme such as "Bearer".
func (h Host) keepSecret(value string) {
	credential := value[strings.LastIndex(value, " ")+1:]
	if secret.Plausible(credential) {
		h.Secrets().Add(credential)
	}
}
