package resources

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestReferenceCoversEveryKeyAndItsExamplesParse(t *testing.T) {
	data, err := os.ReadFile("../docs/resources.md")
	if err != nil {
		t.Fatal(err)
	}
	page := strings.ReplaceAll(string(data), "\r\n", "\n")
	var covers func(r *rule)
	covers = func(r *rule) {
		for key, sub := range r.Properties {
			if sub.Type != "object" && key != "$schema" && !strings.Contains(page, "`"+key) {
				t.Errorf("the reference lacks %q", key)
			}
			covers(sub)
		}
		if r.Additional != nil && r.Additional.rule != nil {
			covers(r.Additional.rule)
		}
	}
	for _, r := range []*rule{agentRule(), bindingRule(), serverRule(), scheduleRule(), configRule(), policyRule()} {
		covers(r)
	}
	files := []string{"agent.toml", "tool.toml", "mcp.json", "schedule.toml", "config.toml"}
	examples := regexp.MustCompile("(?s)```(?:toml|json)\n(.*?)```").FindAllStringSubmatch(page, -1)
	if len(examples) != len(files) {
		t.Fatalf("found %d examples, want one for each of %q", len(examples), files)
	}
	for i, file := range files {
		if _, _, diags := parsers[file](sourceOf(file, examples[i][1])); len(diags) > 0 {
			t.Error(diags)
		}
	}
}
