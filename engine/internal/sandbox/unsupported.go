//go:build !linux && !darwin

package sandbox

import (
	"errors"
	"runtime"
	"time"

	"github.com/agt/agt/engine/internal/proc"
)

// launcher fails, so nothing else in this file is reached.
func (h *Host) launcher(...string) (string, error) {
	return "", unavailable("agt has none for %s", runtime.GOOS).WithHint("run agt on Linux or macOS; on Windows, in WSL 2")
}

func launch(string, *view, proc.Spec, *proxy) (*proc.Process, func(), error) {
	return nil, nil, errors.ErrUnsupported
}

func changeTime(string) time.Time { return time.Time{} }

func hostSockets() []string { return nil }
