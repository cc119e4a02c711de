package child

import (
	"os/exec"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// tether is a job object, whose processes the system kills when its handle is
// closed, however we die. It is zero where a job cannot be had.
type tether struct{ job windows.Handle }

func prepare(cmd *exec.Cmd, attended bool) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	if !attended {
		cmd.SysProcAttr.CreationFlags = windows.CREATE_NEW_PROCESS_GROUP
	}
	if !isBatchFile(cmd.Path) {
		return nil
	}
	line, err := batchCommandLine(cmd.Path, cmd.Args[1:])
	if err != nil {
		return err
	}
	system, err := windows.GetSystemDirectory()
	cmd.Path = filepath.Join(system, "cmd.exe")
	cmd.SysProcAttr.CmdLine = line
	return err
}

func tie(cmd *exec.Cmd, _ bool) tether {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return tether{}
	}
	t := tether{job}
	t.limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
	_ = cmd.Process.WithHandle(func(handle uintptr) {
		_ = windows.AssignProcessToJobObject(job, windows.Handle(handle))
	})
	return t
}

func (t tether) limit(flags uint32) {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, _ = windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
}

func (t tether) release() {
	if t.job != 0 {
		t.limit(0)
		_ = windows.CloseHandle(t.job)
	}
}

func (g *Group) terminate() { g.kill() }

func (g *Group) kill() {
	_ = g.leader.Kill()
	_ = windows.TerminateJobObject(g.tether.job, 1)
}
