package sandbox

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data, with the arguments' low halves on a little-endian machine.
const (
	callOffset      = 0
	archOffset      = 4
	firstArgOffset  = 16
	secondArgOffset = 24

	x32Calls       = 0x40000000
	socketTypeMask = 0xf
)

// auditArch is 0 where the filter would not hold, as with the socketcall of 32-bit systems.
func auditArch() uint32 {
	return map[string]uint32{
		"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64,
	}[runtime.GOARCH]
}

func canFilter() bool {
	_, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	return err == nil && auditArch() != 0
}

type filter = []unix.SockFilter

func load(offset uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// verdict refuses the call with errno, or allows it if that is 0.
func verdict(errno unix.Errno) filter {
	if errno == 0 {
		return filter{{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}}
	}
	return filter{{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}}
}

// when runs the steps if the loaded word is value.
func when(value uint32, steps ...filter) filter {
	body := slices.Concat(steps...)
	return append(filter{{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jf: uint8(len(body))}}, body...)
}

// filterThread closes the ways out that neither mounts nor Landlock see: kinds
// of socket, io_uring, which opens sockets unfiltered, and the kernel's keyrings.
func filterThread(spec *cellSpec) error {
	var internet, local unix.Errno
	if spec.Mechanism == Landlock && !spec.Access.Network {
		internet = unix.ENETUNREACH
	}
	if spec.Landlock < unixSocketsSince {
		local = unix.EACCES
	}
	allow, absent := verdict(0), verdict(unix.ENOSYS)
	program := slices.Concat(load(archOffset), when(auditArch(),
		load(callOffset),
		filter{{Code: unix.BPF_JMP | unix.BPF_JGE, K: x32Calls, Jf: 1}}, absent,
		when(unix.SYS_IO_URING_SETUP, absent),
		when(unix.SYS_KEYCTL, absent), when(unix.SYS_ADD_KEY, absent), when(unix.SYS_REQUEST_KEY, absent),
		when(unix.SYS_SOCKET, load(firstArgOffset),
			when(unix.AF_UNIX, verdict(local)), when(unix.AF_NETLINK, allow),
			when(unix.AF_INET, verdict(internet)), when(unix.AF_INET6, verdict(internet)),
			verdict(unix.EAFNOSUPPORT)),
		// One of a pair of datagram sockets can still send to any address.
		when(unix.SYS_SOCKETPAIR, load(firstArgOffset),
			when(unix.AF_UNIX, load(secondArgOffset), filter{{Code: unix.BPF_ALU | unix.BPF_AND, K: socketTypeMask}},
				when(unix.SOCK_STREAM, allow), when(unix.SOCK_SEQPACKET, allow), verdict(local)),
			verdict(unix.EAFNOSUPPORT)),
		allow,
	), absent)
	return install(program)
}

func install(program filter) error {
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&header))); errno != 0 {
		return fmt.Errorf("apply seccomp: %w", errno)
	}
	return nil
}
