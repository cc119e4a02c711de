package history

import (
	"bytes"
	"cmp"
	"context"
	"crypto"
	_ "crypto/sha1"   // for crypto.SHA1
	_ "crypto/sha256" // for crypto.SHA256
	"encoding/hex"
	"errors"
	"fmt"
	"io"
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

	"github.com/agt/agt/layering/gitdir"
	"github.com/agt/agt/resources"
)

// go-git reads all the pack indexes before it returns its first object, and the git program
// does not. But each object costs more to get from the program. So in a large repository a
// store begins by asking the program, and changes to go-git once it has asked many times.
const (
	// largeIndex is the size of pack indexes past which starting git costs less.
	largeIndex = 256 << 10
	// questionCost is how many bytes of index take about as long to read as one question to git.
	questionCost = 4 << 10
)

// cacheLimit is how many bytes of objects a store keeps before it starts afresh.
const cacheLimit = 2 << 20

// store is a repository's objects, open for the length of one operation.
//
// It uses go-git's storage directly: go-git's Open refuses extensions that
// have no bearing on objects, such as the one that sparse checkouts set.
type store struct {
	ctx     context.Context
	hash    crypto.Hash
	git     program // in the top of the working tree
	storage *filesystem.Storage
	// refsFromGit says that go-git cannot read the references.
	refsFromGit bool
	// indexCost is the size of the pack indexes, less what questions to git have cost so far.
	indexCost  int64
	batch      *stream
	submodules map[string]*store
	// objects caches the objects that were read, and dirs the decoded trees. cached counts the bytes in objects.
	objects map[objectID][]byte
	dirs    map[objectID][]node
	cached  int
}

func openStore(ctx context.Context, repo gitdir.Repository, environ []string) (*store, error) {
	git := program{repo.Top, environ}
	settings := gitconfig.New()
	data, err := os.ReadFile(filepath.Join(repo.CommonDir, "config"))
	if err == nil {
		err = gitconfig.NewDecoder(bytes.NewReader(data)).Decode(settings)
	}
	if err != nil {
		return nil, unreadable(git.dir, err, "see whether `git status` works there; after moving a worktree, run `git worktree repair`")
	}
	extensions := settings.Section("extensions")
	format := cmp.Or(extensions.Option("objectformat"), "sha1")
	hash, known := map[string]crypto.Hash{"sha1": crypto.SHA1, "sha256": crypto.SHA256}[format]
	if !known {
		return nil, unreadable(git.dir, fmt.Errorf("it names its objects by %s", format), "use git itself for this repository")
	}
	files := dotgit.NewRepositoryFilesystem(osfs.New(repo.GitDir), osfs.New(repo.CommonDir))
	return &store{
		ctx: ctx, hash: hash, git: git,
		storage:     filesystem.NewStorageWithOptions(files, cache.NewObjectLRU(8*cache.MiByte), filesystem.Options{KeepDescriptors: true}),
		refsFromGit: hash != crypto.SHA1 || cmp.Or(extensions.Option("refstorage"), "files") != "files",
		indexCost:   indexBytes(filepath.Join(repo.CommonDir, "objects", "pack")),
		submodules:  map[string]*store{},
		objects:     map[objectID][]byte{},
		dirs:        map[objectID][]node{},
	}, nil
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
	return resources.CodeFailed.Errorf("cannot read the git repository in %s: %v", top, err).WithHint(hint)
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

// resolve returns a revision's commit, or "" for an unborn HEAD.
func (s *store) resolve(revision string) (objectID, error) {
	if revision == "" && !s.refsFromGit {
		ref, err := storer.ResolveReference(s.storage, plumbing.HEAD)
		if errors.Is(err, plumbing.ErrReferenceNotFound) {
			return "", nil
		}
		if err != nil {
			return "", unreadable(s.git.dir, err, "see whether `git status` works there")
		}
		return objectID(ref.Hash().String()), nil
	}
	// go-git's own parser misreads some of git's syntax, such as "HEAD@{1}".
	name := strings.Replace(revision, "...HEAD", "...", 1)
	name, branched := strings.CutSuffix(name, "...")
	output, err := s.git.run(s.ctx, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", cmp.Or(name, "HEAD")+"^{commit}")
	switch {
	case answeredNo(err) && (revision == "" || revision == "HEAD"):
		return "", nil
	case answeredNo(err) && strings.Contains(name, ".."):
		return "", resources.CodeUsage.Errorf("%q is a range, and agt compares one commit with the files on disk", name).
			WithHint("check out the later side, and give BASE or BASE...")
	case answeredNo(err):
		return "", resources.CodeNotFound.Errorf("%q is not a commit in this repository", name).
			WithHint("name a branch, a tag or a commit; a shallow clone may have to fetch it first")
	}
	if err == nil && branched {
		output, err = s.git.run(s.ctx, nil, "merge-base", strings.TrimSpace(output), "HEAD")
		if answeredNo(err) {
			err = resources.CodeNotFound.Errorf("%q and HEAD share no commit", name).
				WithHint("a shallow clone needs more history: `git fetch --unshallow`")
		}
	}
	return objectID(strings.TrimSpace(output)), err
}

// object returns an object's content, which the caller must not change.
func (s *store) object(id objectID) ([]byte, error) {
	if data, ok := s.objects[id]; ok {
		return data, nil
	}
	data, err := s.fetch(id)
	if err != nil {
		return nil, err
	}
	if s.cached > cacheLimit {
		clear(s.objects)
		clear(s.dirs)
		s.cached = 0
	}
	s.objects[id] = data
	s.cached += len(data)
	return data, nil
}

// fetch reads an object. What go-git does not find, git may: in a partial
// clone, or in another repository that this one borrows from.
func (s *store) fetch(id objectID) ([]byte, error) {
	if s.hash == crypto.SHA1 && s.indexCost <= largeIndex {
		if object, err := s.storage.EncodedObject(plumbing.AnyObject, plumbing.NewHash(string(id))); err == nil {
			return readAll(object)
		}
	}
	if s.batch == nil {
		batch, err := s.git.stream(s.ctx, "cat-file", "--batch")
		if err != nil {
			return nil, err
		}
		s.batch = batch
	}
	s.indexCost -= questionCost
	_, _ = fmt.Fprintln(s.batch.stdin, id) // If git has ended, reading fails too.
	data, err := readObject(s.batch.stdout)
	if errors.Is(err, io.EOF) {
		err = cmp.Or(s.batch.wait(), err)
	}
	return data, err
}

func readAll(object plumbing.EncodedObject) ([]byte, error) {
	reader, err := object.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(reader)
}

// idOf returns the id that git would give to a "blob" or a "tree".
func (s *store) idOf(kind string, content []byte) objectID {
	h := s.hash.New()
	fmt.Fprintf(h, "%s %d\x00", kind, len(content))
	h.Write(content)
	return objectID(hex.EncodeToString(h.Sum(nil)))
}

// submodule opens the repository checked out in a folder, if there is one.
func (s *store) submodule(dir string) (*store, bool) {
	if s.submodules[dir] == nil {
		repo := gitdir.At(dir)
		if repo.Top == "" {
			return nil, false
		}
		opened, err := openStore(s.ctx, repo, s.git.environ)
		if err != nil {
			return nil, false
		}
		s.submodules[dir] = opened
	}
	return s.submodules[dir], true
}
