package history_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/history"
)

func Example() {
	dir, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := layering.WriteFile(filepath.Join(dir, ".ctx", "config.toml"), []byte("[retrieval]\nfinal_limit = 5\n"), 0o644); err != nil {
		log.Fatal(err)
	}
	project, err := layering.Locate(dir, layering.Options{NoGlobal: true})
	if err != nil {
		log.Fatal(err)
	}

	repo := history.Repo{Project: project}
	if _, err := repo.Init(context.Background()); err != nil {
		log.Fatal(err)
	}
	changes, err := repo.Status(context.Background(), project.Load(layering.Catalog{}))
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range changes {
		fmt.Println(change.Change, change.ID)
	}
	// Output: added config/config
}
