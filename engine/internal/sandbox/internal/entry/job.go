//go:build linux || darwin

package entry

import "syscall"

// Job is a command, and the check that comes before it.
type Job struct {
	// MustNotRead and MustNotWrite are files, and MustNotReach is a port on loopback. All work outside the sandbox.
	MustNotRead, MustNotWrite, MustNotReach string
	// Path and Dir are absolute.
	Path, Dir string
	Argv, Env []string
}

// Encode writes each field, then the variables, an empty text, and the arguments.
// A NUL ends each, so it reports false if one holds a NUL.
func (j Job) Encode() ([]byte, bool) {
	texts := append([]string{j.MustNotRead, j.MustNotWrite, j.MustNotReach, j.Path, j.Dir}, j.Env...)
	texts = append(append(texts, ""), j.Argv...)
	var data []byte
	for _, text := range texts {
		ended, err := syscall.ByteSliceFromString(text)
		if err != nil {
			return nil, false
		}
		data = append(data, ended...)
	}
	return data, true
}

// readJob reads until agt has closed its side.
func readJob() (Job, error) {
	var texts []string
	var text []byte
	for buffer := make([]byte, 16<<10); ; {
		n, err := syscall.Read(ControlFD, buffer)
		if err == syscall.EINTR {
			continue
		}
		if err != nil {
			return Job{}, err
		}
		if n == 0 {
			return decode(texts)
		}
		for _, b := range buffer[:n] {
			if b != 0 {
				text = append(text, b)
				continue
			}
			texts = append(texts, string(text))
			text = text[:0]
		}
	}
}

func decode(texts []string) (Job, error) {
	const fields = 5
	for end := fields; end < len(texts); end++ {
		if texts[end] == "" {
			return Job{
				MustNotRead: texts[0], MustNotWrite: texts[1], MustNotReach: texts[2], Path: texts[3], Dir: texts[4],
				Env: texts[fields:end], Argv: texts[end+1:],
			}, nil
		}
	}
	return Job{}, syscall.EINVAL
}
