package manage

import (
	"io/fs"
	"os"

	"github.com/agt/agt/resources"
)

// Record gives a test a recording. With Edits it creates the test too; without, the test must exist.
type Record struct {
	Target
	Edits     []resources.Edit
	Recording []byte
}

func (r Record) draft(d *draft) error {
	if len(r.Recording) > resources.MaxFileBytes {
		return resources.CodeTooLarge.Errorf("the recording would be larger than the limit of %d MiB", resources.MaxFileBytes>>20).
			WithHint("test a shorter run, or lower max_output_bytes in its tools' bindings")
	}
	write := Write{Target: r.Target, Mode: Update, Edits: r.Edits}
	if r.Edits != nil {
		write.Mode = Create
	}
	if err := write.draft(d); err != nil {
		return err
	}
	file := resources.RecordingFile(d.written)
	// A write follows a link, and a clone's link may lead to any file of the project.
	info, err := os.Lstat(d.project.Abs(file))
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return resources.CodeInvalid.Errorf("%s is a link", file).WithHint("remove it, and record again")
	}
	return d.put(d.ID, file, r.Recording)
}
