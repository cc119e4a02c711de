//go:build unix

package builtin

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/engine/tool"
)

func shell(script string) []string { return []string{"sh", "-c", script} }

func TestExec(t *testing.T) {
	p := newProject(t, map[string]string{"sub/here": ""})
	p.want("process.exec", args{"argv": []string{"echo", "$HOME", "*", "a;b"}}, "exit status 0\n$HOME * a;b\n")
	p.want("process.exec", args{"argv": shell(`ls; cat; echo "key=$OPENAI_API_KEY" >&2; exit 3`), "cwd": "sub"}, "exit status 3\nhere\nkey=\n")
	p.refuses("process.exec", args{"argv": []string{"ls -l"}}, "not_found", "its own item")
	p.refuses("process.exec", args{"argv": []string{"ls"}, "cwd": ".."}, "denied", "..")
	p.refuses("process.exec", args{"argv": []string{"ls"}, "cwd": "gone"}, "not_found", "not a folder")
	p.refuses("process.exec", args{"argv": shell("echo begun; sleep 600"), "timeout_seconds": 2}, "timeout", "so far:\nbegun\n")

	p.binding.Restrictions.MaxOutputBytes = 1000
	got := p.text("process.exec", args{"argv": shell("echo first; yes | head -c 1000000; echo last")})
	if len(got) > 1000 || !strings.Contains(got, "0\nfirst\n") || !strings.Contains(got, "[truncated: 999269 bytes") || !strings.HasSuffix(got, "last\n") {
		t.Errorf("long output gives %q", got)
	}
}

func TestExecCutOffIsUncertain(t *testing.T) {
	p := newProject(t, nil)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	go func() {
		defer cancel()
		for _, err := os.Stat(p.path("begun")); err != nil && ctx.Err() == nil; _, err = os.Stat(p.path("begun")) {
			time.Sleep(5 * time.Millisecond)
		}
	}()
	tl, call := p.prepare("process.exec", args{"argv": shell("touch begun; sleep 600")})
	if _, err := tl.Run(ctx, call); !errors.Is(err, tool.ErrUncertain) {
		t.Errorf("cut off: %v", err)
	}
	if _, err := tl.Run(ctx, call); err == nil || errors.Is(err, tool.ErrUncertain) {
		t.Errorf("never begun: %v", err)
	}
}
