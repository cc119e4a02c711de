package models

import (
	"errors"
	"io"
	"net/http"
	"sync"
	"testing"

	"github.com/agt/agt/engine/internal/trust"
)

func TestBatchesShareAConnectionAndEachNeedsTrust(t *testing.T) {
	var mu sync.Mutex
	clients := map[string]bool{}
	keys := serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		clients[r.RemoteAddr] = true
		_, _ = io.WriteString(w, `{"data":[{"embedding":[1,0]}]}`)
	})
	host := newHost()
	var distrust error
	host.CheckTrust = func(...*trust.Item) error { return distrust }
	embedder, _ := host.Embedder(load(t, "provider = 'extractive'\n[embedding]\n"+keys).snapshot)

	const batches = 10
	for range batches {
		_, err := embedder.Embed(t.Context(), []string{"text"})
		must(t, err)
	}
	distrust = errors.New("trust was revoked")
	if _, err := embedder.Embed(t.Context(), []string{"text"}); !errors.Is(err, distrust) {
		t.Errorf("without trust, the error is %v", err)
	}

	mu.Lock()
	defer mu.Unlock()
	// On a busy machine, net/http may now and then open a spare connection.
	if len(clients) > batches/2 {
		t.Errorf("%d batches used %d connections", batches, len(clients))
	}
}
