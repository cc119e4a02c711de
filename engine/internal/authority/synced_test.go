package authority

import (
	"strings"
	"testing"
)

func TestDiffOfBucketsAndScripts(t *testing.T) {
	const tables = `[connectors.s3.notes]
bucket = "team"
prefix = "notes"
[connectors.script.wiki]
path = "wiki.lua"
allow_hosts = ["wiki.example"]
`
	before := project{config: tables, "wiki.lua": "connector = {}\nfunction connector.scan()\n  return {}\nend\n"}
	for name, test := range map[string]struct {
		edit edit
		want string
	}{
		"comment": {edit{"wiki.lua", "return", "-- Nothing yet.\nreturn"}, ""},
		"slash":   {edit{config, `"notes"`, `"notes/"`}, ""},
		"code":    {edit{"wiki.lua", "{}\nend", "nil\nend"}, "+ sync now runs different code for the source script:wiki @wiki.lua:3"},
		"script gone": {edit{file: "wiki.lua"},
			"+ sync now names the script wiki.lua for the source script:wiki, and it cannot be read @config.toml:5"},
		"host": {edit{config, `"wiki.example"`, `"wiki.example", "b.example"`},
			"+ sync can now send requests to b.example through the source script:wiki @config.toml:6"},
		"new script": {edit{config, tables, tables + "[connectors.script.b]\npath = 'wiki.lua'\nallow_env = ['KEY']\n"}, `
+ serve can now read the source script:b (the script wiki.lua) @config.toml:7
+ sync now runs the script wiki.lua for the source script:b @config.toml:7
+ sync can now read the variable KEY through the source script:b @config.toml:9`},
		"deeper prefix": {edit{config, `"notes"`, `"notes/old"`}, `
- serve now reads s3://team/notes/old/ in the source s3:notes (was s3://team/notes/) @config.toml:3
- sync now uses your AWS credentials to read s3://team/notes/old/, as the source s3:notes (was s3://team/notes/) @config.toml:3`},
		"longer prefix": {edit{config, `"notes"`, `"notes2"`}, `
+ serve now reads s3://team/notes2/ in the source s3:notes (was s3://team/notes/) @config.toml:3
+ sync now uses your AWS credentials to read s3://team/notes2/, as the source s3:notes (was s3://team/notes/) @config.toml:3`},
		"server": {edit{config, `"notes"`, "\"notes\"\nendpoint_url = 'https://b.example'"}, `
+ serve now reads s3://team/notes/ at https://b.example in the source s3:notes (was s3://team/notes/) @config.toml:4
+ sync now uses your AWS credentials to read s3://team/notes/ at https://b.example, as the source s3:notes (was s3://team/notes/) @config.toml:4`},
	} {
		after, ok := before.with(test.edit)
		got := strings.Join(lines(Diff(before.state(), after.state())), "\n")
		if !ok || got != strings.TrimSpace(test.want) {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, test.want)
		}
	}
}
