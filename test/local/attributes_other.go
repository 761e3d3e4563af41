//go:build !linux

package local

import "syscall"

// Only Linux can tie a child to its parent. Elsewhere children stay in the
// parent's process group, where Ctrl-C reaches them.

func commandAttributes() *syscall.SysProcAttr { return nil }

func serverAttributes() *syscall.SysProcAttr { return nil }
