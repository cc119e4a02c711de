package watch_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/watch"
)

func Example() {
	dir, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	project, err := layering.Locate(dir, layering.Options{NoGlobal: true})
	if err != nil {
		log.Fatal(err)
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	loader := &layering.Loader{Project: project, KeepLastGood: true}
	err = watch.Run(ctx, watch.Options{Loader: loader}, func(event watch.Event) {
		fmt.Println(event.Kind, event.Snapshot.Config.Retrieval.FinalLimit)
		if event.Kind != watch.Ready {
			stop()
		} else if err := layering.WriteFile(filepath.Join(dir, ".ctx", "config.toml"), []byte("[retrieval]\nfinal_limit = 5\n"), 0o644); err != nil {
			log.Fatal(err)
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// ready 12
	// reloaded 5
}
