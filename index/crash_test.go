package index_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agt/agt/index"
)

// TestMain lets the test binary act as another process that syncs.
func TestMain(m *testing.M) {
	if len(os.Args) != 5 || os.Args[1] != "sync" {
		os.Exit(m.Run())
	}
	pauseAt, _ := strconv.Atoi(os.Args[4])
	cfg := index.Config{Sources: []index.Source{{Name: "filesystem:project", Root: os.Args[2]}}}
	_, err := index.Open(os.Args[3], cfg).Sync(context.Background(), index.SyncOptions{Progress: func(p index.Progress) {
		if pauseAt > 0 && p.Done == pauseAt {
			fmt.Println("paused")
			_, _ = io.Copy(io.Discard, os.Stdin)
		}
	}})
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// syncCommand syncs, pausing at a file until its input ends.
func syncCommand(root, dir string, pauseAt int) *exec.Cmd {
	return exec.Command(os.Args[0], "sync", root, dir, strconv.Itoa(pauseAt))
}

func (p *project) stored(pattern string) []string {
	found, err := filepath.Glob(filepath.Join(p.dir, "sources", "*", pattern))
	must(p, err)
	return found
}

func TestKilledSyncLeavesTheLastIndexWhole(t *testing.T) {
	p := newProject(t, files{"a.txt": "before"})
	p.sync()
	p.write(files{"a.txt": "afterwards"})
	for i := range 6 { // enough for a shard to be written before the last file is read
		p.write(files{fmt.Sprint("big", i): strings.Repeat("filler"+strings.Repeat(".", 993)+"\n", 2000)})
	}
	child := syncCommand(p.root, p.dir, 7)
	stdin, err := child.StdinPipe()
	must(t, err)
	defer stdin.Close()
	stdout, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "paused\n" {
		t.Fatalf("the child said %q", line)
	}
	for deadline := time.Now().Add(time.Minute); len(p.stored("shard-*")) < 2; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the child began no shard")
		}
	}

	p.wantFound("before", "a.txt") // while the child holds the lock
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = p.open().Sync(ctx, index.SyncOptions{Progress: func(at index.Progress) {
		if at.Stage == "waiting" {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a second sync did not wait for the first: %v", err)
	}

	must(t, child.Process.Kill())
	_ = child.Wait()
	p.wantFound("before", "a.txt")
	p.wantFound("afterwards filler")
	if s := p.status(); !s.Healthy || s.Documents != 1 {
		t.Errorf("status = %+v", s)
	}
	p.wantSync(counts{6, 1, 0, 0, 0})
	p.wantFound("afterwards", "a.txt")
	if shards := p.stored("shard-*"); len(shards) != 2 {
		t.Errorf("shards = %q, want the two new ones", shards)
	}
}

func TestSearchesGoOnDuringSyncs(t *testing.T) {
	p := newProject(t, files{"a.txt": "stable 0"})
	p.sync()
	shared := p.open()
	ctx, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			for ctx.Err() == nil {
				fresh := index.Open(p.dir, p.cfg)
				for _, x := range []*index.Index{shared, fresh} {
					if results, err := x.Search(t.Context(), index.Query{Text: "stable"}); err != nil || len(results) != 1 {
						t.Errorf("search = %v, %v", results, err)
						stop()
					}
				}
				_ = fresh.Close()
			}
		})
	}
	defer readers.Wait()
	defer stop()
	for i := range 8 {
		p.write(files{"a.txt": fmt.Sprint("stable ", i+1)})
		must(t, syncCommand(p.root, p.dir, 0).Run())
	}
	if doc, err := shared.Get(t.Context(), "a.txt", nil); err != nil || doc.Body != "stable 8" {
		t.Errorf("get = %+v, %v", doc, err)
	}
}

func TestDamageIsReportedAndRebuilt(t *testing.T) {
	damages := map[string]func(path string, data []byte) error{
		"deleted": func(path string, _ []byte) error { return os.Remove(path) },
		"emptied": func(path string, _ []byte) error { return os.Truncate(path, 0) },
		"halved":  func(path string, data []byte) error { return os.Truncate(path, int64(len(data)/2)) },
		"overwritten": func(path string, data []byte) error {
			return os.WriteFile(path, []byte(strings.Repeat("\xf1", len(data))), 0o600)
		},
	}
	for _, file := range []string{"manifest.json", "files-*", "shard-*/table"} {
		for name, damage := range damages {
			t.Run(file+" "+name, func(t *testing.T) {
				p := newProject(t, files{"a.txt": "needle"})
				p.sync()
				path := p.stored(file)[0]
				data, err := os.ReadFile(path)
				must(t, err)
				must(t, damage(path, data))
				// With no manifest, the source has simply never been synced.
				if results, err := p.open().Search(t.Context(), index.Query{Text: "needle"}); len(results) == 0 && len(p.stored("manifest.json")) > 0 {
					wantError(t, err, "run `agt sync")
				}
				if s := p.status(); s.Healthy && file != "files-*" {
					t.Errorf("status = %+v", s)
				}
				p.sync()
				p.wantFound("needle", "a.txt")
			})
		}
	}
}
