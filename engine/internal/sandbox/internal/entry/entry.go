//go:build linux || darwin

// Package entry is the first program in each sandbox. It checks that the sandbox
// holds, and then becomes the command.
//
// It runs from init and imports only syscall, so Go starts it before the libraries
// that take most of agt's start-up time. Another import would put that time on every command.
//
// It sends agt one byte as a hello, and reads a job. Then it either sends back a
// failure or becomes the command, which closes the connection.
package entry

import "syscall"

// Variable is set only for a process that is to be an entry.
const Variable = "AGT_SANDBOX_ENTRY"

// ControlFD is the connection to agt.
const ControlFD = 3

// The first byte of a failure. The rest is for people.
const (
	// Leak means that the sandbox let something through.
	Leak = 'L'
	// NoStart means that the command cannot start in it.
	NoStart = 'S'
)

func init() { //nolint:gochecknoinits // See the package comment.
	if _, isEntry := syscall.Getenv(Variable); !isEntry {
		return
	}
	if err := withholdDescriptors(); err != nil {
		quit(err)
	}
	if err := sendHello(); err != nil {
		quit(err)
	}
	job, err := readJob()
	if err != nil {
		quit(err)
	}
	if leak := job.leak(); leak != "" {
		fail(Leak, leak)
	}
	if syscall.Chdir(job.Dir) != nil {
		fail(NoStart, "its working directory "+job.Dir+" is not in sight")
	}
	fail(NoStart, syscall.Exec(job.Path, job.Argv, job.Env).Error())
}

func quit(err error) {
	_, _ = syscall.Write(syscall.Stderr, []byte("the sandbox's entry failed: "+err.Error()+"\n"))
	syscall.Exit(1)
}

func fail(kind byte, what string) {
	_, _ = syscall.Write(ControlFD, append([]byte{kind}, what...)) // If agt is gone, there is nobody to tell.
	syscall.Exit(1)
}

// withholdDescriptors keeps all but the standard three from the command. Whoever
// started agt may have left it some, and each would be a way out.
func withholdDescriptors() error {
	dir, err := syscall.Open("/dev/fd", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	buffer := make([]byte, 4096)
	for {
		n, err := syscall.ReadDirent(dir, buffer)
		if n <= 0 {
			return err
		}
		_, _, names := syscall.ParseDirent(buffer[:n], -1, nil)
		for _, name := range names {
			if fd := number(name); fd >= ControlFD {
				syscall.CloseOnExec(fd)
			}
		}
	}
}

// leak tries what the sandbox must prevent, and names the first thing that works.
func (j Job) leak() string {
	if _, err := syscall.Open(j.MustNotWrite, syscall.O_WRONLY|syscall.O_CREAT, 0o600); err == nil {
		_ = syscall.Unlink(j.MustNotWrite)
		return "a write to " + j.MustNotWrite
	}
	if _, err := syscall.Open(j.MustNotRead, syscall.O_RDONLY, 0); err == nil {
		return "a read of " + j.MustNotRead
	}
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return ""
	}
	defer syscall.Close(fd)
	// A socket that was given the very port that it dials has only reached itself.
	if syscall.Connect(fd, loopback(number(j.MustNotReach))) == nil && portOf(fd) != number(j.MustNotReach) {
		return "a connection to 127.0.0.1:" + j.MustNotReach
	}
	return ""
}

func loopback(port int) *syscall.SockaddrInet4 {
	return &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}
}

func portOf(fd int) int {
	address, _ := syscall.Getsockname(fd) // With no address, the port is unknown.
	if inet, ok := address.(*syscall.SockaddrInet4); ok {
		return inet.Port
	}
	return 0
}

func number(digits string) (n int) {
	for _, digit := range digits {
		n = 10*n + int(digit-'0')
	}
	return n
}
