//go:build unix

package index_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agt/agt/index"
	"github.com/agt/agt/index/internal/chunk"
	"github.com/agt/agt/index/internal/disk"
)

var goQueries = []string{
	"how does the garbage collector scan goroutine stacks", "parse http header", "ReadAtLeast",
	"tls handshake certificate verification", "mutex starvation mode", "json decode unknown fields",
	"where are symlinks resolved on windows", "context deadline exceeded", "register allocation spill",
	"time zone database lookup", "gzip checksum error", "what happens when a closed channel is sent to",
	"escape analysis", "dns resolver timeout retry", "big integer karatsuba multiplication",
}

// goSources returns a project that holds the Go files of the standard library.
func goSources(b *testing.B) *project {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	must(b, err)
	p := newProject(b, nil)
	src := os.DirFS(filepath.Join(strings.TrimSpace(string(goroot)), "src"))
	must(b, fs.WalkDir(src, ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() || filepath.Ext(name) != ".go" {
			return err
		}
		data, err := fs.ReadFile(src, name)
		p.write(files{name: string(data)})
		return err
	}))
	return p
}

type cost struct{ wall, cpu, mib float64 }

// fullSync syncs root into a new index, in a process of its own so that its memory shows.
func fullSync(b *testing.B, root, dir string) cost {
	must(b, os.RemoveAll(dir))
	cmd := syncCommand(root, dir, 0)
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	state := cmd.ProcessState
	mib := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		mib /= 1024
	}
	return cost{time.Since(start).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), mib}
}

// processorTime returns the mean of some runs of f. Unlike wall time, it holds on a busy machine.
func processorTime(runs int, f func()) time.Duration {
	now := func() time.Duration {
		var u syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u)
		return time.Duration(u.Utime.Nano() + u.Stime.Nano())
	}
	start := now()
	for range runs {
		f()
	}
	return (now() - start) / time.Duration(runs)
}

func wallTime(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds()
}

// BenchmarkGoSources compares with FTS5, which indexes the same files and is queried over
// the same chunks. Targets: query/fts5 0.25, sync/fts5 1.25, sync-MiB 400, noop/sync 0.05,
// one-file-ms 50.
func BenchmarkGoSources(b *testing.B) {
	baseline, p := newFTS5(b), goSources(b)
	var full cost
	for b.Loop() {
		full = fullSync(b, p.root, p.dir)
	}
	theirs := wallTime(func() {
		baseline.run(createTable + "INSERT INTO docs SELECT name, CAST(data AS TEXT) FROM fsdir(" + quote(p.root) + ") WHERE length(data) <= 2097152;")
	})
	b.ReportMetric(full.wall/theirs.Seconds(), "sync/fts5")
	b.ReportMetric(full.cpu/baseline.cpu.Seconds(), "sync-cpu/fts5")
	b.ReportMetric(full.cpu, "sync-cpu-s")
	b.ReportMetric(full.mib, "sync-MiB")

	var noop, oneFile, ours, fts, cold []time.Duration
	for i, name := range []string{"io/io.go", "net/url/url.go", "os/file.go", "fmt/print.go", "sort/sort.go", "time/time.go", "sync/once.go"} {
		p.sync()
		noop = append(noop, wallTime(func() { p.sync() }))
		data, err := os.ReadFile(p.path(name))
		must(b, err)
		p.write(files{name: fmt.Sprintf("%s// edit %d\n", data, i)})
		oneFile = append(oneFile, wallTime(func() { p.sync() }))
	}
	b.ReportMetric(median(noop)/full.wall, "noop/sync")
	b.ReportMetric((median(oneFile)-median(noop))*1000, "one-file-ms")

	baseline, x := chunkedFTS5(b, p.root), p.open()
	for _, query := range goQueries {
		search := func() {
			if results, err := x.Search(b.Context(), index.Query{Text: query}); err != nil || len(results) == 0 {
				b.Fatalf("search %q: %d results, %v", query, len(results), err)
			}
		}
		search()
		ours, fts = append(ours, processorTime(30, search)), append(fts, baseline.queryTime(query, 80))
		cold = append(cold, processorTime(5, func() { p.search(index.Query{Text: query}) }))
	}
	b.ReportMetric(median(ours)/median(fts), "query/fts5")
	b.ReportMetric(median(ours)*1000, "query-ms")
	b.ReportMetric(median(cold)*1000, "open+query-ms")
}

func chunkedFTS5(b *testing.B, root string) *fts5 {
	var script strings.Builder
	script.WriteString(createTable + "BEGIN;\n")
	must(b, filepath.WalkDir(root, func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		if text := string(data); len(text) <= 2<<20 {
			for _, c := range chunk.Split(name, text, 700, 80) {
				fmt.Fprintf(&script, "INSERT INTO docs VALUES(%s, CAST(x'%x' AS TEXT));\n", quote(name), text[c.Start:c.End])
			}
		}
		return err
	}))
	baseline := newFTS5(b)
	baseline.run(script.String() + "COMMIT;")
	return baseline
}

// BenchmarkTenfold syncs ten copies of the Go sources. Targets: time 12, memory 2.
func BenchmarkTenfold(b *testing.B) {
	p, tenfold := goSources(b), b.TempDir()
	must(b, filepath.WalkDir(p.root, func(name string, e fs.DirEntry, err error) error {
		for i := 0; i < 10 && err == nil; i++ {
			if copied := filepath.Join(tenfold, fmt.Sprint(i), strings.TrimPrefix(name, p.root)); e.IsDir() {
				err = os.MkdirAll(copied, 0o700)
			} else {
				err = os.Link(name, copied)
			}
		}
		return err
	}))
	var one, ten cost
	for b.Loop() {
		one, ten = fullSync(b, p.root, p.dir), fullSync(b, tenfold, p.dir)
	}
	b.ReportMetric(ten.wall/one.wall, "time/1x")
	b.ReportMetric(ten.cpu/one.cpu, "cpu/1x")
	b.ReportMetric(ten.mib/one.mib, "memory/1x")
	b.ReportMetric(1000*processorTime(5, func() { p.search(index.Query{Text: goQueries[1]}) }).Seconds(), "open+query-ms")
}

type randomEmbedder struct{ *rand.Rand }

func (e randomEmbedder) Embed(_ context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i := range vectors {
		vectors[i] = make([]float32, 384)
		for j := range vectors[i] {
			vectors[i][j] = e.Float32() - 0.5
		}
	}
	return vectors, nil
}

// BenchmarkVectors compares a whole semantic search of 100,000 chunks of 384 dimensions with
// one pass over as much memory by the standard library's vectorised byte search. Target: 2.
func BenchmarkVectors(b *testing.B) {
	const chunks = 100_000
	p := newProject(b, nil)
	for file := range chunks / 100 {
		var text strings.Builder
		for line := range 100 {
			fmt.Fprintf(&text, "passage %04d %04d of a document\n", file, line)
		}
		p.write(files{fmt.Sprint(file, ".txt"): text.String()})
	}
	p.cfg.Chunking, p.cfg.BatchSize = index.Chunking{MaxTokens: 10}, 10_000
	p.cfg.Embedder = randomEmbedder{rand.New(rand.NewPCG(1, 2))}
	if p.sync(); p.status().Chunks != chunks {
		b.Fatalf("status = %+v", p.status())
	}
	x, memory := p.open(), disk.Bytes(slices.Repeat([]float32{1}, chunks*384))
	search := func() {
		_, err := x.Search(b.Context(), index.Query{Text: "anything", Mode: "semantic"})
		must(b, err)
	}
	search()
	var ours, reading []time.Duration
	for b.Loop() {
		for range 9 {
			ours = append(ours, processorTime(3, search))
			reading = append(reading, processorTime(3, func() {
				if bytes.IndexByte(memory, 7) >= 0 {
					b.Fatal("the pass ended early")
				}
			}))
		}
	}
	b.ReportMetric(median(ours)/median(reading), "search/read")
	b.ReportMetric(median(ours)*1000, "search-ms")
}
