//go:build unix && !linux

package sandbox

import (
	"slices"
	"syscall"
)

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func (k *keeper) prepare() error { return nil }

func (k *keeper) killCommand(shell int, _ string) { _ = syscall.Kill(-shell, syscall.SIGKILL) }

func (k *keeper) inhabited(*cell) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.shells = slices.DeleteFunc(k.shells, func(shell int) bool { return syscall.Kill(-shell, 0) != nil })
	return len(k.shells) > 0
}

// killAll keeps the lock, so that nothing more can start.
func (k *keeper) killAll() {
	k.mu.Lock()
	for _, shell := range k.shells {
		k.killCommand(shell, "")
	}
}

// childless cannot be known here.
func childless() bool { return false }
