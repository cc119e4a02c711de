package child

import (
	"strings"
	"testing"
)

func TestBatchFilesAreRecognised(t *testing.T) {
	for path, want := range map[string]bool{"npx.cmd": true, "A.BAT": true, "x.cmd. ": true, "x.cmd.exe": false, "cmd": false} {
		if isBatchFile(path) != want {
			t.Errorf("%q: want %v", path, want)
		}
	}
}

func TestBatchCommandLine(t *testing.T) {
	const npx = `C:\Program Files\nodejs\npx.cmd`
	for arg, want := range map[string]string{
		`@scope/pkg@1.2`: `@scope/pkg@1.2`,
		``:               `""`,
		`pkg@^1`:         `"pkg@^1"`,
		`a&b|c>d`:        `"a&b|c>d"`,
		`C:\my files\`:   `"C:\my files\\"`,
		`{"a":"b&c"}`:    `"{""a"":""b&c""}"`,
		`a\"b`:           `"a\\""b"`,
	} {
		got, err := batchCommandLine(npx, []string{"-y", arg})
		if err != nil || got != `cmd.exe /d /v:off /s /c ""`+npx+`" -y `+want+`"` {
			t.Errorf("%s: got %s, %v", arg, got, err)
		}
	}
	for _, arg := range []string{"%PATH%", "one\ntwo"} {
		_, err := batchCommandLine(npx, []string{arg})
		if err == nil || !strings.Contains(err.Error(), "argument 1") || strings.Contains(err.Error(), arg) {
			t.Errorf("%q: got %v", arg, err)
		}
	}
}
