package engine_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

func TestThePersonIsToldOfAnImageThatTheModelDidNotSee(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		switch {
		case strings.Contains(string(body), "image_url"):
			http.Error(w, `{"error":{"message":"Not today"}}`, http.StatusBadRequest)
		case strings.Contains(string(body), "left out"):
			fmt.Fprint(w, `{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}]}`)
		default:
			fmt.Fprint(w, `{"choices":[{"message":{"tool_calls":[{"id":"c1","function":{"name":"go_shot"}}]},"finish_reason":"stop"}]}`)
		}
	}))
	defer server.Close()
	shot := tool.New(tool.Tool{Name: "go.shot", Version: "1", Needs: []resources.Capability{resources.ReadOnly}},
		func(context.Context, tool.Call, struct{}) (tool.Result, error) {
			return tool.Result{Media: []model.Media{{MIMEType: "image/png", Data: []byte("png")}}}, nil
		})
	f := fixture{t: t, dir: t.TempDir()}
	f.write(configFile, "[models.default]\nprovider = 'openai'\napi = 'chat'\nmodel = 'm'\nbase_url = '"+server.URL+"'\n")
	f.write(".ctx/agents/tester.toml", member{tools: []string{"go.shot"}}.file("tester"))
	var warnings []string
	var err error
	f.Engine, err = engine.Open(f.dir, engine.Options{
		Trust:   true,
		Tools:   []tool.Tool{shot},
		Environ: []string{"CTX_CONFIG_DIR=" + t.TempDir()},
		Warn:    func(message string) { warnings = append(warnings, message) },
	})
	must(t, err)
	defer f.Close()
	wantStop(t, f.start(engine.RunOptions{}), "completed", "")
	if len(warnings) != 1 || !strings.Contains(warnings[0], "without seeing the images") || !strings.Contains(warnings[0], "Not today") {
		t.Errorf("it warned %q", warnings)
	}
}
