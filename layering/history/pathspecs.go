package history

import (
	"context"
	"slices"
	"strings"
)

// Git compares every file with every pathspec, so naming thousands of files one
// by one takes time that grows with the square of their number.

// manyFiles is how many files it takes before a shorter list is worth another call of git.
const manyFiles = 200

// naming returns pathspecs for exactly these files, for use in a git command. list holds the
// arguments that make git ls-files print every file which that command would take from a folder.
func (r Repo) naming(ctx context.Context, files []string, list ...string) []string {
	if len(files) < manyFiles || r.isSparse() {
		return literal(files)
	}
	listing, err := r.git().run(ctx, nil, append([]string{"ls-files", "-z"}, list...)...)
	if err != nil {
		return literal(files) // The command itself will say what is wrong.
	}
	return byFolder(files, splitNUL(listing), r.resourceDirs())
}

// byFolder returns pathspecs that match files, and no others among all. Where that is
// shorter, it names one of the folders and excludes what else is in there.
func byFolder(files, all, dirs []string) []string {
	wanted, listed := setOf(files), setOf(all)
	var specs []string
	for _, dir := range dirs {
		isOutside := func(file string) bool { return !strings.HasPrefix(file, dir+"/") }
		inside := slices.DeleteFunc(slices.Clone(files), isOutside)
		others := slices.DeleteFunc(slices.Clone(all), func(file string) bool { return isOutside(file) || wanted[file] })
		excluded := setOf(others)
		// Given only the folder's name, git would skip such a file without an error.
		isMissed := func(file string) bool { return !listed[file] || liesIn(excluded, file) }
		if len(others) >= len(inside) || slices.ContainsFunc(inside, isMissed) {
			continue
		}
		specs = append(specs, ":(literal)"+dir+"/")
		for _, file := range others {
			specs = append(specs, ":(exclude,literal)"+file)
		}
		files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !isOutside(file) })
	}
	return append(specs, literal(files)...)
}

func setOf(files []string) map[string]bool {
	set := make(map[string]bool, len(files))
	for _, file := range files {
		set[file] = true
	}
	return set
}
