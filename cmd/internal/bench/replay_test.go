//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const replayCalls = 10

// replayOf records one run, and replays that many copies of its test.
func replayOf(b *testing.B, tests int) contestant {
	w := newWorkspace(b)
	w.run("", agtLoop(w, replayCalls)...)
	w.run("Created", "agt", "agent", "record", "last", "t0")
	for _, ending := range []string{".toml", ".recording.jsonl"} {
		text, err := os.ReadFile(filepath.Join(w.dir, ".ctx/tests/t0"+ending))
		check(b, err)
		for i := 1; i < tests; i++ {
			name := fmt.Sprintf("t%d", i)
			w.write(".ctx/tests/"+name+ending, strings.Replace(string(text), `"t0"`, `"`+name+`"`, 1))
		}
	}
	passed := fmt.Sprintf("ok: %d passed", tests)
	return contestant{fmt.Sprintf("tests%d", tests), func() time.Duration { return w.run(passed, "agt", "test") }}
}

// BenchmarkReplay replays tests of ten calls each, beside one live run of
// BenchmarkLoop. Targets: tests100/loop below 10, and tests100/tests1000 at least 0.1.
func BenchmarkReplay(b *testing.B) {
	w := newWorkspace(b)
	live := agtLoop(w, loopCalls)
	loop := contestant{"loop", func() time.Duration { return w.run(lastEcho, live...) }}
	race(b, replayOf(b, 100), loop, replayOf(b, 1000))
}
