package engine

import (
	"cmp"
	"context"

	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/resources"
)

// Listener returns the address to serve on, which is bind unless that is empty,
// and the token that [server] names, if it names one. What it takes from the
// project's config must be trusted.
func (e *Engine) Listener(ctx context.Context, bind string) (address, token string, err error) {
	snapshot := e.Snapshot()
	settings := snapshot.Config.Server
	if err := problem.InTables(snapshot, "server"); err != nil {
		return "", "", err
	}
	if bind == "" || settings.TokenEnv != "" {
		if err := e.trust.Require(ctx, trust.Listener(snapshot)); err != nil {
			return "", "", err
		}
	}
	if settings.TokenEnv != "" {
		if token = e.getenv(settings.TokenEnv); token == "" {
			return "", "", resources.CodeInvalid.Errorf("[server] token_env names $%s, which is not set", settings.TokenEnv).
				WithHint("set it to a long random text, or remove token_env to get a new token at each start")
		}
	}
	return cmp.Or(bind, settings.Bind), token, nil
}
