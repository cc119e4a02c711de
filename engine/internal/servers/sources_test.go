package servers

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyADataFileThatKeepsChangingWithTheServerIsAnEcho(t *testing.T) {
	now := time.Now()
	e := echoes{began: now.Add(-time.Second), ended: now}
	// probesFor changes a file ten times, and counts the probes that this would cause.
	probesFor := func(name string, at time.Time) (probes int) {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(path, at, at); err != nil {
			t.Fatal(err)
		}
		for range 10 {
			if !e.isEcho(path) {
				probes++
			}
		}
		return probes
	}
	during, after := now.Add(-time.Second/2), now.Add(time.Second)
	if got := probesFor("server.log", during); got != maxEchoes {
		t.Errorf("a log caused %d probes", got)
	}
	if got := probesFor("server.mjs", during) + probesFor("tools.json", after); got != 20 {
		t.Errorf("20 saves caused %d probes", got)
	}
}
