package sandbox

import (
	"encoding/json"
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/engine/internal/sandbox/internal/entry"
)

// The descriptors that bubblewrap inherits, after the entry's own.
const (
	selfFD = entry.ControlFD + 1 + iota
	infoFD
	argsFD
)

// homeInside is where the private home is mounted.
const homeInside = "/agt/home"

// launcher finds bubblewrap. One in the project could have been written by a command.
func (h *Host) launcher(roots ...string) (string, error) {
	for _, dir := range filepath.SplitList(h.getenv("PATH")) {
		path, err := proc.LookPath("bwrap", "/", []string{"PATH=" + dir})
		if err == nil && !withinAny(path, roots) && !withinAny(realPath(path), roots) {
			return path, nil
		}
	}
	return "", unavailable("bubblewrap (bwrap) is not on PATH").
		WithHint("install it, as with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`")
}

func howToGetOne() string {
	return "bubblewrap needs unprivileged user namespaces. On Ubuntu 24.04 and later, AppArmor must allow them: " +
		"install apparmor-profiles, link /usr/share/apparmor/extra-profiles/bwrap-userns-restrict into /etc/apparmor.d, " +
		"and run `sudo systemctl reload apparmor`. A container must be started so that it may create them"
}

// confinement is one start of bubblewrap.
type confinement struct {
	args, env []string
	// files become the descriptors from selfFD on.
	files []*os.File
	// info is where bubblewrap tells of the sandbox's first process.
	info *os.File
	// rest is where bubblewrap waits for the end of its arguments.
	rest *os.File
}

func newConfinement(v *view) (*confinement, error) {
	// This is still the running program after an upgrade has replaced its file.
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	info, theirs, err := os.Pipe()
	if err != nil {
		_ = self.Close()
		return nil, err
	}
	c := &confinement{files: []*os.File{self, theirs}, info: info}
	if err := c.holdBack(); err != nil {
		c.close()
		return nil, err
	}
	// No --new-session: proc has already taken the terminal away, and needs the process group.
	c.args = []string{"--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--args", strconv.Itoa(argsFD)}
	c.args = append(c.args, mounts(v)...)
	c.args = append(c.args, "--", "/proc/self/fd/"+strconv.Itoa(selfFD))
	// The project is a mount of its own, and its repository may begin above it.
	c.env = []string{"HOME=" + homeInside, "TMPDIR=/tmp", "GIT_DISCOVERY_ACROSS_FILESYSTEM=1"}
	return c, nil
}

// holdBack keeps bubblewrap from forking until release. If it is killed just after the fork, its child
// waits for it for ever, unless the guard of package child is there by then to kill the whole group.
// So bubblewrap gets an option without its value: it waits for the rest, and fails if agt dies first.
func (c *confinement) holdBack() error {
	theirs, rest, err := os.Pipe()
	if err != nil {
		return err
	}
	c.files = append(c.files, theirs)
	c.rest = rest
	_, err = rest.WriteString("--info-fd\x00")
	return err
}

// release lets bubblewrap go on. A failure here shows later, when the sandbox sends no hello.
func (c *confinement) release() {
	_, _ = c.rest.WriteString(strconv.Itoa(infoFD) + "\x00")
	_ = c.rest.Close()
}

func (c *confinement) close() {
	for _, file := range append(c.files, c.info, c.rest) {
		_ = file.Close()
	}
}

// mounts returns the arguments that build the view on an empty root.
func mounts(v *view) []string {
	args := []string{"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", v.home, homeInside}
	// A hidden folder is sealed last, because what is shown below it needs a place to be mounted.
	var seals []string
	for _, path := range v.paths() {
		switch a := v.access[path]; {
		case a == readWrite:
			args = append(args, "--bind", path, path)
		case a == readOnly:
			args = append(args, "--ro-bind", path, path)
		case isDir(path):
			args = append(args, "--tmpfs", path)
			seals = append(seals, "--remount-ro", path)
		default:
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	var linked []string
	for _, path := range slices.Sorted(maps.Keys(v.links)) {
		// In a folder that is shown, the real link is there already.
		if v.at(path) == hidden && !withinAny(path, linked) {
			args = append(args, "--symlink", v.links[path], path)
			linked = append(linked, path)
		}
	}
	return slices.Concat(args, seals, []string{"--remount-ro", "/"})
}

// receiveHello returns the listener on which the proxy is to answer.
func (c *confinement) receiveHello(control *net.UnixConn) (net.Listener, error) {
	rights := make([]byte, unix.CmsgSpace(4))
	_, length, _, _, err := control.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(rights[:length])
	if err != nil || len(messages) == 0 {
		return nil, errors.New("it sent no listener")
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "proxy")
	defer file.Close()
	return net.FileListener(file)
}

// watch returns a function that waits for the sandbox's first process, which
// the kernel lets end only after all the others. bubblewrap itself exits sooner.
func (c *confinement) watch() (awaitEmpty func()) {
	var info struct {
		PID int `json:"child-pid"`
	}
	_ = c.files[1].Close()
	_ = json.NewDecoder(c.info).Decode(&info) // With no id, the next step fails.
	fd, err := unix.PidfdOpen(info.PID, 0)
	if err != nil {
		return func() {} // Kernels before 5.3 cannot tell.
	}
	return func() {
		defer unix.Close(fd)
		const limitMilliseconds = 5000
		for {
			if _, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, limitMilliseconds); err != unix.EINTR {
				return
			}
		}
	}
}

// hostSockets lists the sockets that programs listen on. A read-only mount would not keep a command from them.
func hostSockets() []string {
	table, _ := os.ReadFile("/proc/net/unix") // Without it, the survey still finds those in the project.
	var paths []string
	for line := range strings.Lines(string(table)) {
		if _, path, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok {
			paths = append(paths, "/"+path)
		}
	}
	slices.Sort(paths)
	// Another mount namespace may have bound the name, and here it may be any file.
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || info.Mode().Type() != os.ModeSocket
	})
}
