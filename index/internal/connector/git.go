package connector

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"
)

const (
	listTimeout  = time.Minute
	cloneTimeout = 30 * time.Minute
	// maxCloneBytes bounds the download of one commit with all its files, packed.
	maxCloneBytes = 4 << 30
)

// Git is the newest commit of a repository's branch.
type Git struct {
	Filter
	URL    string
	Branch string // empty means the default branch
	Root   string // a folder within the repository

	// cloneLimit, unless it is zero, takes the place of maxCloneBytes.
	cloneLimit int64
}

// Head returns the commit that the branch points at, without fetching it.
func (g Git) Head(ctx context.Context) (string, error) {
	refs, err := g.references(ctx)
	if err != nil {
		return "", g.failed(err)
	}
	name := g.reference()
	for range 2 { // HEAD, then the branch that it names
		for _, ref := range refs {
			if ref.Name() == name && ref.Type() == plumbing.HashReference {
				return ref.Hash().String(), nil
			} else if ref.Name() == name {
				name = ref.Target()
			}
		}
	}
	return "", fmt.Errorf("%s has no branch %q: check the connector's branch", g.publicURL(), name.Short())
}

func (g Git) references(ctx context.Context) ([]*plumbing.Reference, error) {
	dir, local := g.localPath()
	if !local {
		ctx, cancel := context.WithTimeout(ctx, listTimeout)
		defer cancel()
		remote := git.NewRemote(memory.NewStorage(), &config.RemoteConfig{Name: "origin", URLs: []string{g.URL}})
		return remote.ListContext(ctx, &git.ListOptions{})
	}
	repo, err := openLocal(dir)
	if err != nil {
		return nil, err
	}
	iter, err := repo.References()
	if err != nil {
		return nil, err
	}
	var refs []*plumbing.Reference
	err = iter.ForEach(func(ref *plumbing.Reference) error {
		refs = append(refs, ref)
		return nil
	})
	return refs, err
}

// Walk visits the selected files. A remote repository is cloned, one commit deep, into
// the folder scratch, which is removed afterwards. A local one is read in place.
func (g Git) Walk(ctx context.Context, scratch string, visit func(Entry) error) error {
	defer os.RemoveAll(scratch)
	repo, err := g.open(ctx, scratch)
	if err != nil {
		return g.failed(err)
	}
	ref, err := repo.Reference(g.reference(), true)
	if err != nil {
		return g.failed(err)
	}
	commit, err := repo.CommitObject(ref.Hash())
	if err != nil {
		return g.failed(err)
	}
	tree, err := commit.Tree()
	if root := g.root(); err == nil && root != "" {
		if tree, err = tree.Tree(root); err != nil {
			return fmt.Errorf("%s has no folder %q: check the connector's root", g.publicURL(), root)
		}
	}
	if err != nil {
		return g.failed(err)
	}
	files := object.NewTreeWalker(tree, true, nil)
	defer files.Close()
	for ctx.Err() == nil {
		name, file, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return g.failed(err)
		}
		if !file.Mode.IsFile() || !g.reaches(name) || !g.Selects(name) {
			continue
		}
		if err := visit(g.entry(repo, name, file, commit.Committer.When)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (g Git) entry(repo *git.Repository, name string, file object.TreeEntry, when time.Time) Entry {
	size, err := repo.Storer.EncodedObjectSize(file.Hash)
	switch {
	case err != nil:
		return Entry{Path: name, Skip: Unreadable(err)}
	case file.Mode == filemode.Symlink:
		return Entry{Path: name, Skip: "a symlink"}
	case size > g.MaxBytes(name):
		return Entry{Path: name, Skip: g.tooLarge(name)}
	}
	return Entry{Path: name, Stamp: binary.BigEndian.Uint64(file.Hash[:]), ModTime: when, Read: func() ([]byte, error) {
		blob, err := repo.BlobObject(file.Hash)
		if err != nil {
			return nil, err
		}
		r, err := blob.Reader()
		if err != nil {
			return nil, err
		}
		defer r.Close()
		return io.ReadAll(r)
	}}
}

func (g Git) open(ctx context.Context, scratch string) (*git.Repository, error) {
	if dir, local := g.localPath(); local {
		return openLocal(dir)
	}
	ctx, cancel := context.WithTimeout(ctx, cloneTimeout)
	defer cancel()
	// Unlike a plain clone, this keeps the URL, which may hold a token, off the disk.
	repo, err := git.PlainInit(scratch, true)
	if err != nil {
		return nil, err
	}
	const fetched = "refs/heads/fetched"
	storage := boundedStorage{Storer: repo.Storer, limit: cmp.Or(g.cloneLimit, maxCloneBytes)}
	err = git.NewRemote(storage, &config.RemoteConfig{Name: "origin", URLs: []string{g.URL}}).FetchContext(ctx, &git.FetchOptions{
		RefSpecs: []config.RefSpec{config.RefSpec("+" + g.reference() + ":" + fetched)}, Depth: 1, Tags: git.NoTags,
	})
	if err != nil || g.reference() == fetched {
		return repo, err
	}
	return repo, repo.Storer.SetReference(plumbing.NewSymbolicReference(g.reference(), fetched))
}

func openLocal(dir string) (*git.Repository, error) {
	return git.PlainOpenWithOptions(dir, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
}

// Link returns an address for a file at a commit: its web page where the host is known.
func (g Git) Link(commit, rel string) string {
	file := (&url.URL{Path: path.Join(g.root(), rel)}).EscapedPath()
	if e, err := transport.NewEndpoint(g.URL); err == nil && (e.Host == "github.com" || e.Host == "gitlab.com") {
		return "https://" + path.Join(e.Host, strings.TrimSuffix(strings.Trim(e.Path, "/"), ".git"), "blob", commit, file)
	}
	return g.publicURL() + "#" + file
}

func (g Git) root() string { return strings.Trim(path.Clean("/"+filepath.ToSlash(g.Root)), "/") }

func (g Git) reference() plumbing.ReferenceName {
	if g.Branch == "" {
		return plumbing.HEAD
	}
	return plumbing.NewBranchReferenceName(g.Branch)
}

func (g Git) localPath() (string, bool) {
	e, err := transport.NewEndpoint(g.URL)
	if err != nil || e.Protocol != "file" {
		return "", false
	}
	return e.Path, true
}

// credentials returns the "user:password@" of the URL, if it has one.
func (g Git) credentials() string {
	_, rest, _ := strings.Cut(g.URL, "://")
	host, _, _ := strings.Cut(rest, "/")
	return host[:strings.LastIndexByte(host, '@')+1]
}

func (g Git) publicURL() string { return strings.Replace(g.URL, g.credentials(), "", 1) }

// failed explains an error from go-git, whose messages can quote the URL's credentials.
func (g Git) failed(err error) error {
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	if errors.Is(err, errPackTooLarge) {
		return fmt.Errorf("one commit of %s is larger than the limit of %d GiB: clone it yourself, and give the clone's folder as the url",
			g.publicURL(), maxCloneBytes>>30)
	}
	text := err.Error()
	for secret := range strings.SplitSeq(strings.TrimSuffix(g.credentials(), "@"), ":") {
		if secret != "" && secret != "git" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return fmt.Errorf("cannot read the repository %s (%s): check the connector's url and your access to it", g.publicURL(), strings.TrimSpace(text))
}
