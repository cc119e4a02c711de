package index_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/agt/agt/index"
)

func Example() {
	root, err := os.MkdirTemp("", "notes")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(root)
	note := "# Releases\n\nTag the commit first.\n\nTo roll back, redeploy the previous tag.\n"
	if err := os.WriteFile(filepath.Join(root, "releases.md"), []byte(note), 0o600); err != nil {
		log.Fatal(err)
	}

	x := index.Open(filepath.Join(root, ".index"), index.Config{
		Sources: []index.Source{{Name: "filesystem:notes", Root: root}},
	})
	defer x.Close()
	ctx := context.Background()
	if _, err := x.Sync(ctx, index.SyncOptions{}); err != nil {
		log.Fatal(err)
	}
	results, err := x.Search(ctx, index.Query{Text: "How is rolling back done?"})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results {
		fmt.Printf("%s:%d: %s\n", r.SourceID, r.SnippetLine, r.Snippet)
		doc, err := x.Get(ctx, r.ID, nil)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(doc.Title, len(doc.Body))
	}
	// Output:
	// releases.md:5: To roll back, redeploy the previous tag.
	// Releases 76
}
