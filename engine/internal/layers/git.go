package layers

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/layering/child"
	"github.com/agt/agt/resources"
)

const (
	gitTimeout = 10 * time.Minute
	// maxDownloadBytes bounds the one commit that is fetched, with all its files.
	maxDownloadBytes = 1 << 30
	// maxOutputBytes bounds what git prints: a listing, or the files of a layer.
	maxOutputBytes = maxLayerBytes + 1<<20
	fetchedRef     = "refs/fetched"
)

// remote reads a repository with the git program, so that the user's own
// credentials and settings apply. It checks nothing out, and so runs no filter or hook.
type remote struct {
	address address
	// dir is a bare repository that holds what was fetched.
	dir     string
	environ []string
	// attended lets git ask for a password on the terminal.
	attended bool
}

// fetch gets the commit that a ref names, without its history, and returns its hash.
func (r remote) fetch(ctx context.Context, ref string) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go r.boundDownload(ctx, stop)
	err := r.fetchAs(ctx, ref, "sha1", "--depth=1")
	// Only a failed attempt reveals that a repository uses SHA-256, or that its server has no shallow fetch.
	switch {
	case err != nil && strings.Contains(err.Error(), "mismatched algorithms"):
		err = r.fetchAs(ctx, ref, "sha256", "--depth=1")
	case err != nil && strings.Contains(err.Error(), "does not support shallow"):
		err = r.fetchAs(ctx, ref, "sha1")
	}
	if err != nil {
		return "", r.explain(err, ref)
	}
	commit, err := r.git(ctx, "", "rev-parse", "--verify", fetchedRef+"^{commit}")
	return strings.TrimSpace(string(commit)), err
}

func (r remote) fetchAs(ctx context.Context, ref, hash string, options ...string) error {
	if err := r.reset(ctx, hash); err != nil {
		return err
	}
	args := slices.Concat(
		[]string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc"},
		options, []string{"--", r.address.forGit, ref + ":" + fetchedRef})
	_, err := r.git(ctx, "", args...)
	return err
}

// reset makes dir an empty repository.
func (r remote) reset(ctx context.Context, hash string) error {
	if err := os.RemoveAll(r.dir); err != nil {
		return err
	}
	if err := os.Mkdir(r.dir, 0o700); err != nil {
		return err
	}
	_, err := r.git(ctx, "", "init", "--quiet", "--bare", "--template=", "--object-format="+hash)
	return err
}

// boundDownload stops a fetch that has filled dir past the limit. Git has no such limit of its own.
func (r remote) boundDownload(ctx context.Context, stop context.CancelCauseFunc) {
	ticker := time.NewTicker(500 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if sizeOf(r.dir) > maxDownloadBytes {
			stop(resources.CodeTooLarge.Errorf("one commit of %s is larger than the limit of %d GiB", r.address.public, maxDownloadBytes>>30).
				WithHint("keep the layer in a repository of its own"))
		}
	}
}

func sizeOf(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(name string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(name)
		if err == nil { // git may have just removed the file
			total += info.Size()
		}
		return nil
	})
	return total
}

// head returns the commit that a ref names now, and fetches nothing.
func (r remote) head(ctx context.Context, ref string) (string, error) {
	if err := r.reset(ctx, "sha1"); err != nil {
		return "", err
	}
	output, err := r.git(ctx, "", "ls-remote", "--", r.address.forGit, ref, ref+"^{}")
	if err != nil {
		return "", r.explain(err, ref)
	}
	commits := map[string]string{}
	for line := range strings.Lines(string(output)) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		commits[name] = hash
	}
	// This is the order in which fetch looks. An annotated tag's commit is listed with "^{}".
	for _, name := range []string{ref, "refs/" + ref, "refs/tags/" + ref, "refs/heads/" + ref, "refs/remotes/" + ref} {
		if commit := cmp.Or(commits[name+"^{}"], commits[name]); commit != "" {
			return commit, nil
		}
	}
	return "", r.noSuchRef(ref)
}

// entry is a file, folder, link or submodule of a commit.
type entry struct {
	name, mode, id string
	size           int64
}

// The modes that git gives entries.
const (
	modeFolder     = "040000"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

// list returns all that a commit has at or below dir, by its path from the repository's top.
func (r remote) list(ctx context.Context, commit, dir string) ([]entry, error) {
	output, err := r.git(ctx, "", "ls-tree", "-r", "-t", "-l", "-z", commit, "--", dir)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for record := range strings.SplitSeq(string(output), "\x00") {
		head, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head) // mode, type, id, size
		if len(fields) == 4 {
			size, _ := strconv.ParseInt(fields[3], 10, 64) // only a file has one
			entries = append(entries, entry{name: name, mode: fields[0], id: fields[2], size: size})
		}
	}
	return entries, nil
}

// read returns the bytes of files, by name.
func (r remote) read(ctx context.Context, files []entry) (map[string][]byte, error) {
	var ids strings.Builder
	for _, file := range files {
		fmt.Fprintln(&ids, file.id)
	}
	output, err := r.git(ctx, ids.String(), "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	contents := make(map[string][]byte, len(files))
	for _, file := range files {
		// For each file, git prints a header line, the content and a newline.
		rest, ok := bytes.CutPrefix(output, fmt.Appendf(nil, "%s blob %d\n", file.id, file.size))
		if !ok || int64(len(rest)) <= file.size {
			return nil, resources.CodeFailed.Errorf("git could not read %q of %s", file.name, r.address.public)
		}
		contents[file.name] = rest[:file.size:file.size]
		output = rest[file.size+1:]
	}
	return contents, nil
}

// gitError is what git said when it failed, with credentials masked.
type gitError string

func (e gitError) Error() string { return string(e) }

// git runs a command in dir, and returns its output.
func (r remote) git(ctx context.Context, input string, args ...string) ([]byte, error) {
	timedOut := resources.CodeTimeout.Errorf("%s did not answer in %s", r.address.public, gitTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, gitTimeout, timedOut)
	defer cancel()
	settings := []string{"--git-dir=" + r.dir, "--literal-pathspecs", "-c", "protocol.ext.allow=never", "-c", "core.hooksPath=" + os.DevNull}
	if len(r.address.secrets) > 0 {
		// Turn off credential helpers, which would store the credentials that are in the address.
		settings = append(settings, "-c", "credential.helper=")
	}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	stdout := &boundedBuffer{}
	stderr := proc.NewTail(64 << 10)
	cmd.Dir = r.dir
	cmd.Env = r.env()
	cmd.WaitDelay = 2 * time.Second
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	start := child.Start
	if r.attended {
		start = child.StartAttended
	}
	group, err := start(cmd)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, resources.CodeNotFound.Errorf("this needs the git program, which is not on the PATH").WithHint("install git")
	}
	if err != nil {
		return nil, err
	}
	defer group.Close()
	err = cmd.Wait()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case stdout.overflowed:
		return nil, resources.CodeTooLarge.Errorf("%s has too many files to list", r.address.public).
			WithHint("name the layer's folder with --path")
	case err != nil && !errors.Is(err, exec.ErrWaitDelay): // ssh may leave a shared connection that holds the pipes
		return nil, gitError(r.address.hide(cmp.Or(strings.TrimSpace(stderr.String()), err.Error())))
	}
	return stdout.data, nil
}

// env returns the user's environment without the variables that point git at a repository.
// When agt runs in a git hook, those point at the project's.
func (r remote) env() []string {
	ofProject := []string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
		"GIT_QUARANTINE_PATH", "GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_PREFIX",
	}
	env := slices.DeleteFunc(slices.Clone(r.environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(ofProject, name)
	})
	env = append(env, "LANGUAGE=en") // fetch and explain look for git's English messages
	if !r.attended {
		env = append(env, "GIT_TERMINAL_PROMPT=0")
	}
	return env
}

// explain turns the failure of a command that contacts the repository into an error with a code and a hint.
func (r remote) explain(err error, ref string) error {
	said, ok := errors.AsType[gitError](err)
	switch {
	case !ok:
		return err
	case strings.Contains(string(said), "couldn't find remote ref") || strings.Contains(string(said), "not our ref"):
		return r.noSuchRef(ref)
	}
	const maxQuoted = 1000
	return resources.CodeUnreachable.Errorf("cannot read the repository %s: %.*s", r.address.public, maxQuoted, said).
		WithHint("check the address, and that `git ls-remote` can reach it with your credentials")
}

func (r remote) noSuchRef(ref string) error {
	if ref == defaultRef {
		return resources.CodeNotFound.Errorf("%s has no default branch, or no commit", r.address.public).WithHint("name a branch with --ref")
	}
	return resources.CodeNotFound.Errorf("%s has no ref %q", r.address.public, ref).
		WithHint("give --ref a branch, a tag or a commit's whole hash")
}

// boundedBuffer fails past maxOutputBytes, which ends the program that writes to it.
type boundedBuffer struct {
	data       []byte
	overflowed bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > maxOutputBytes {
		b.overflowed = true
		return 0, errors.New("too much output")
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
