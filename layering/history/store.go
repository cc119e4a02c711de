package history

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"github.com/agt/agt/resources"
)

// largeIndex is the size of pack indexes past which starting git costs less
// than go-git's reading them whole.
const largeIndex = 256 << 10

// store is a repository's objects, open for the length of one operation.
//
// It uses go-git's storage directly: go-git's Open refuses extensions that
// have no bearing on objects, such as the one that sparse checkouts set.
type store struct {
	ctx     context.Context
	git     program // in the top of the working tree
	storage *filesystem.Storage
	// reftable and large say that refs, or objects, are better asked of git.
	reftable, large bool
	batch           *catFile
	submodules      map[string]*store
	// dirs caches decoded trees.
	dirs map[plumbing.Hash][]node
}

// findTop returns the top of the working tree that dir lies in.
func findTop(dir string) (string, bool) {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
		dir = filepath.Dir(dir)
	}
}

func openStore(ctx context.Context, git program) (*store, error) {
	gitDir := filepath.Join(git.dir, ".git")
	gitDir = follow(gitDir, "gitdir:", git.dir, gitDir)
	common := follow(filepath.Join(gitDir, "commondir"), "", gitDir, gitDir)

	settings := gitconfig.New()
	data, err := os.ReadFile(filepath.Join(common, "config"))
	if err == nil {
		err = gitconfig.NewDecoder(bytes.NewReader(data)).Decode(settings)
	}
	if err != nil {
		return nil, unreadable(git.dir, err, "see whether `git status` works there; after moving a worktree, run `git worktree repair`")
	}
	extensions := settings.Section("extensions")
	if format := cmp.Or(extensions.Option("objectformat"), "sha1"); format != "sha1" {
		return nil, unreadable(git.dir, fmt.Errorf("it names its objects by %s, and agt reads only sha1", format), "use git itself for this repository")
	}
	files := dotgit.NewRepositoryFilesystem(osfs.New(gitDir), osfs.New(common))
	return &store{
		ctx: ctx, git: git,
		storage:    filesystem.NewStorageWithOptions(files, cache.NewObjectLRU(8*cache.MiByte), filesystem.Options{KeepDescriptors: true}),
		reftable:   cmp.Or(extensions.Option("refstorage"), "files") != "files",
		large:      indexBytes(filepath.Join(common, "objects", "pack")) > largeIndex,
		submodules: map[string]*store{},
		dirs:       map[plumbing.Hash][]node{},
	}, nil
}

// follow returns the folder that a pointer file names, or else fallback.
func follow(file, prefix, base, fallback string) string {
	data, err := os.ReadFile(file)
	if err != nil {
		return fallback
	}
	target := filepath.FromSlash(strings.TrimSpace(strings.TrimPrefix(string(data), prefix)))
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(base, target)
}

func indexBytes(packDir string) (total int64) {
	entries, _ := os.ReadDir(packDir) // No folder, no packs.
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".idx" {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
	}
	return total
}

func unreadable(top string, err error, hint string) error {
	return &resources.Error{Code: "failed", Message: fmt.Sprintf("cannot read the git repository in %s: %v", top, err), Hint: hint}
}

func (s *store) close() {
	_ = s.storage.Close() // It was only read.
	if s.batch != nil {
		s.batch.close()
	}
	for _, submodule := range s.submodules {
		submodule.close()
	}
}

// resolve returns a revision's commit, or the zero hash for an unborn HEAD.
func (s *store) resolve(revision string) (plumbing.Hash, error) {
	if revision == "" && !s.reftable {
		ref, err := storer.ResolveReference(s.storage, plumbing.HEAD)
		if errors.Is(err, plumbing.ErrReferenceNotFound) {
			return plumbing.ZeroHash, nil
		} else if err != nil {
			return plumbing.ZeroHash, unreadable(s.git.dir, err, "see whether `git status` works there")
		}
		return ref.Hash(), nil
	}
	// go-git's own parser misreads some of git's syntax, such as "HEAD@{1}".
	name, branched := strings.CutSuffix(strings.Replace(revision, "...HEAD", "...", 1), "...")
	output, err := s.git.run(s.ctx, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", cmp.Or(name, "HEAD")+"^{commit}")
	if answeredNo(err) && (revision == "" || revision == "HEAD") {
		return plumbing.ZeroHash, nil
	} else if answeredNo(err) && strings.Contains(name, "..") {
		return plumbing.ZeroHash, &resources.Error{
			Code: "usage", Message: fmt.Sprintf("%q is a range, and agt compares one commit with the files on disk", name),
			Hint: "check out the later side, and give BASE or BASE...",
		}
	} else if answeredNo(err) {
		return plumbing.ZeroHash, &resources.Error{
			Code: "not_found", Message: fmt.Sprintf("%q is not a commit in this repository", name),
			Hint: "name a branch, a tag or a commit; a shallow clone may have to fetch it first",
		}
	}
	if err == nil && branched {
		if output, err = s.git.run(s.ctx, nil, "merge-base", strings.TrimSpace(output), "HEAD"); answeredNo(err) {
			err = &resources.Error{
				Code: "not_found", Message: fmt.Sprintf("%q and HEAD share no commit", name),
				Hint: "a shallow clone needs more history: `git fetch --unshallow`",
			}
		}
	}
	return plumbing.NewHash(strings.TrimSpace(output)), err
}

// object reads an object. What go-git does not find, git may: in a partial
// clone, or in another repository that this one borrows from.
func (s *store) object(hash plumbing.Hash) (plumbing.EncodedObject, error) {
	if !s.large {
		if object, err := s.storage.EncodedObject(plumbing.AnyObject, hash); err == nil {
			return object, nil
		}
	}
	if s.batch == nil {
		batch, err := startCatFile(s.ctx, s.git)
		if err != nil {
			return nil, err
		}
		s.batch = batch
	}
	return s.batch.object(hash)
}

// submodule opens the repository checked out in a folder, if there is one.
func (s *store) submodule(dir string) (*store, bool) {
	if s.submodules[dir] == nil {
		opened, err := openStore(s.ctx, program{dir, s.git.environ})
		if err != nil {
			return nil, false
		}
		s.submodules[dir] = opened
	}
	return s.submodules[dir], true
}
