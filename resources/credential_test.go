package resources

import (
	"fmt"
	"strings"
	"testing"
)

func TestMask(t *testing.T) {
	for text, want := range map[string]string{
		"key sk-" + "test0000test0000 rejected":       "key **** rejected",
		`"Authorization": "Bearer abc.def"`:           `"Authorization": "Bearer ****"`,
		"sent Bearer abc12345, got 401":               "sent Bearer ****, got 401",
		"postgres://me:p@ss@db/x":                     "postgres://me:****@db/x",
		"https://h/mcp?a=1&api_key=abcdef&b=2":        "https://h/mcp?a=1&api_key=****&b=2",
		`DB_PASSWORD = 'two words' # c`:               `DB_PASSWORD = '****' # c`,
		`["--token", "abcdef", "--secret=abcdef"]`:    `["--token", "****", "--secret=****"]`,
		"${K:-sk-" + "test0000test0000}":              "${K:-****}",
		"run --api-key abc12345 now":                  "run --api-key **** now",
		"jwt eyJ" + "hbGciOiJub25lIn0.e30.c2ln ended": "jwt **** ended",
	} {
		if got := Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{
		`api_key_env = "OPENAI_API_KEY"`, `"X-Api-Key": "SEARCH_KEY"`, `"TOKEN": "${T}"`, "Bearer ${T}", "max_tokens = 70000000",
		"Bearer authentication needs a token: please ask", `unknown key "token" in x`, `["token", "other"]`, "task-0123456789abcdef",
		`"GOOGLE_APPLICATION_CREDENTIALS": "/etc/key.json"`, "npm_config_registry_url", "https://h:8080/a@b", "https://me:${PW}@h",
	} {
		if got := Mask(text); got != text {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

func TestCredentialsAreWarnedOfAndNeverShown(t *testing.T) {
	s, diags := serverOf(`{"command":"c","cwd":"/w","args":["--token",
"hunter2"],"env":{"API_KEY":"hunter2","MODE":"fast"},"typo":1}`)
	shown := fmt.Sprintf("%#v %s", diags, asJSON(t, s.Masked()))
	if strings.Contains(shown, "hunter2") || !strings.Contains(shown, `"MODE":"fast"`) || strings.Count(report(diags), "warning: this looks like a literal credential") != 2 {
		t.Error(shown)
	}
	if s.Env["API_KEY"] != "hunter2" {
		t.Error("Masked changed the server itself")
	}
	for _, line := range []string{`api_key = "%s"`, `api_key_env = "%s"`, `api = "%s"`, `api_key_env = %s`} {
		key := "sk-" + "test0000test0000"
		_, diags := ParseConfig(sourceOf("config.toml", "[models.a]\nprovider = 'x'\n"+fmt.Sprintf(line, key)))
		if shown := fmt.Sprintf("%#v", diags); !diags.HasErrors() || strings.Contains(shown, key) {
			t.Error(shown)
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add(`a://b:c@d --token "Bearer abc12345" API_KEY=x ${A:-${B}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if got := replaceCredentials("", text, func(_, value string) string { return value }); got != text {
			t.Errorf("replacing each credential of %q with itself gave %q", text, got)
		}
		if got, err := Expand(text, func(string) (string, bool) { return "v", true }); err != nil || !strings.Contains(text, "${") && got != text {
			t.Errorf("Expand(%q) = %q, %v", text, got, err)
		}
	})
}
