package connector

import (
	"errors"
	"io"

	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage"
)

var errPackTooLarge = errors.New("the pack is too large")

// boundedStorage is a repository on disk that refuses a download of more than limit bytes. go-git has no such limit.
type boundedStorage struct {
	storage.Storer
	limit int64
}

// PackfileWriter returns the file that go-git writes a download to.
func (s boundedStorage) PackfileWriter() (io.WriteCloser, error) {
	pack, err := s.Storer.(storer.PackfileWriter).PackfileWriter()
	if err != nil {
		return nil, err
	}
	return &boundedPack{WriteCloser: pack, room: s.limit}, nil
}

type boundedPack struct {
	io.WriteCloser
	room int64
}

func (p *boundedPack) Write(data []byte) (int, error) {
	p.room -= int64(len(data))
	if p.room < 0 {
		return 0, errPackTooLarge
	}
	return p.WriteCloser.Write(data)
}
