// Package subpath compares paths by their spelling. It does not look at the disk.
package subpath

import "strings"

// Within reports whether name is the folder dir, or lies below it. Both must be
// clean and use slashes. The folder "." holds every name, and "" holds none.
func Within(name, dir string) bool {
	if dir == "" || dir == "." {
		return dir == "."
	}
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/' || strings.HasSuffix(dir, "/"))
}
