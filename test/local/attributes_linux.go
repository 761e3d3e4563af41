package local

import "syscall"

// commandAttributes has the kernel kill a child when the thread that started it
// ends. The caller must therefore hold that thread until the child has exited.
func commandAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

// serverAttributes also keeps Ctrl-C from the child, so that a parent that
// handles the signal still has a working cluster to stop.
func serverAttributes() *syscall.SysProcAttr {
	attributes := commandAttributes()
	attributes.Setpgid = true
	return attributes
}
