package runner

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// tether has the kernel kill a process group when the writer of a pipe that it inherited goes, as
// happens however the server dies; see F_SETSIG in fcntl(2). A parent-death signal would reach only
// the JVM, and leave a Python driver running.
func tether(pipe *os.File, group int) error {
	for _, call := range [][2]int{{unix.F_SETOWN, -group}, {unix.F_SETSIG, int(syscall.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
		if _, err := unix.FcntlInt(pipe.Fd(), call[0], call[1]); err != nil {
			return fmt.Errorf("cannot tie the process to the server's life: %w", err)
		}
	}
	return nil
}
