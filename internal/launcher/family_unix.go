//go:build unix

package launcher

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
)

const wardenName = "orkas-warden"

// The warden is this program, run again under another name. It hears of each
// process group that begins or ends, and kills those that are left when its input closes.
func init() {
	if len(os.Args) != 2 || os.Args[0] != wardenName {
		return
	}
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	groups := map[int]bool{}
	for {
		var group int
		if _, err := fmt.Fscanln(os.Stdin, &group); err != nil {
			break
		} else if group > 0 {
			groups[group] = true
		} else {
			delete(groups, -group)
		}
	}
	killMarked(os.Args[1])
	for group := range groups {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	syscall.Exit(0)
}

// warden is our end of the pipe to one, which lasts while any family does.
var warden struct {
	sync.Mutex
	input io.WriteCloser
	// mark begins the marks of its families.
	mark            string
	living, founded int
}

// family is a program and all that it starts.
type family struct {
	group int
	// mark is an entry in their environment, by which those that leave the group are known.
	mark  string
	ended sync.Once
}

func found(cmd *exec.Cmd) (*family, error) {
	warden.Lock()
	defer warden.Unlock()
	if warden.living == 0 {
		if err := startWarden(); err != nil {
			return nil, err
		}
	}
	warden.living, warden.founded = warden.living+1, warden.founded+1
	f := &family{mark: fmt.Sprintf("%s%d.", warden.mark, warden.founded)}
	cmd.Env, cmd.SysProcAttr = append(cmd.Env, f.mark), &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		dismissWarden()
		return nil, err
	}
	f.group = cmd.Process.Pid
	fmt.Fprintln(warden.input, f.group)
	return f, nil
}

func startWarden() (err error) {
	warden.mark = "ORKAS_LAUNCH=" + rand.Text() + "."
	cmd := &exec.Cmd{Args: []string{wardenName, warden.mark}, Dir: "/", Env: []string{}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if cmd.Path, err = self(); err != nil {
		return err
	} else if warden.input, err = cmd.StdinPipe(); err != nil {
		return err
	} else if err = cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	return nil
}

func dismissWarden() {
	if warden.living--; warden.living == 0 {
		_ = warden.input.Close()
	}
}

func (f *family) terminate() { _ = syscall.Kill(-f.group, syscall.SIGTERM) }

func (f *family) end() {
	f.ended.Do(func() {
		killMarked(f.mark)
		_ = syscall.Kill(-f.group, syscall.SIGKILL)
		warden.Lock()
		defer warden.Unlock()
		fmt.Fprintln(warden.input, -f.group)
		dismissWarden()
	})
}
