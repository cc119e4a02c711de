package manage

import (
	"strings"
	"testing"

	"github.com/agt/agt/resources"
)

func TestSettingAValueThatWasReadMasked(t *testing.T) {
	const old = "Ann, password: Summer2024!\nBob, password: Winter2025!\nBe brief."
	const refused = ""
	for _, c := range []struct{ name, text, want string }{
		{"another line", "Ann, password: ****\nBob, password: ****\nBe kind.", strings.Replace(old, "brief", "kind", 1)},
		{"the same line", "Anna, password: ****\nBob, password: ****\nBe brief.", strings.Replace(old, "Ann", "Anna", 1)},
		{"lines swapped", "Bob, password: ****\nAnn, password: ****", "Bob, password: Winter2025!\nAnn, password: Summer2024!"},
		{"a line removed", "Bob, password: ****", "Bob, password: Winter2025!"},
		{"all removed", "Be brief.", "Be brief."},
		{"both lines changed", "Anna, password: ****\nBobby, password: ****", refused},
		{"the label changed", "Ann says ****\nBob, password: ****", refused},
	} {
		t.Run(c.name, func(t *testing.T) {
			before, _ := resources.EditTOML([]byte("[agent]\nname = 'a'\n"), resources.Set(old, "prompt", "system"))
			after, _ := resources.EditTOML(before, resources.Set(c.text, "prompt", "system"))
			data, err := keepCredentials(resources.KindAgent, "a.toml", after, before)
			if (err != nil) != (c.want == refused) {
				t.Fatalf("error %v, with:\n%s", err, data)
			}
			if agent, _ := resources.ParseAgent(resources.Source{Data: data}); agent.Prompt.System != c.want {
				t.Errorf("the prompt is %q, want %q", agent.Prompt.System, c.want)
			}
		})
	}
}

func TestABindingNeverLosesACredentialToAsterisks(t *testing.T) {
	before := []byte("[fixed]\nurl = \"https://ann:Summer2024@example.com/a\"\n")
	after := []byte("[fixed]\nurl = \"https://ann:****@example.com/b\"\n")
	if data, err := keepCredentials(resources.KindTool, "a.toml", after, before); err == nil {
		t.Errorf("saved:\n%s", data)
	}
}
