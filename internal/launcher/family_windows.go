package launcher

import (
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// family is a program and all that it starts, in a job object that kills them when its only handle closes.
type family struct {
	job   windows.Handle
	ended sync.Once
}

func found(cmd *exec.Cmd) (*family, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	f := &family{job: job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = f.start(cmd)
	}
	if err != nil {
		f.end()
		return nil, err
	}
	return f, nil
}

func (f *family) start(cmd *exec.Cmd) error {
	// An Env that is nil would be this process's own.
	cmd.Env = append([]string{}, cmd.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
	if err := cmd.Start(); err != nil {
		return err
	}
	var assigned error
	if err := cmd.Process.WithHandle(func(handle uintptr) { assigned = windows.AssignProcessToJobObject(f.job, windows.Handle(handle)) }); err != nil {
		assigned = err
	}
	if assigned != nil {
		_, _ = cmd.Process.Kill(), cmd.Wait()
	}
	return assigned
}

// terminate has no gentler way on Windows.
func (f *family) terminate() { f.end() }

func (f *family) end() { f.ended.Do(func() { _ = windows.CloseHandle(f.job) }) }
