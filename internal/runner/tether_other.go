//go:build unix && !linux

package runner

import "os"

// tether does nothing: only Linux can end a process group on behalf of a server that was killed.
func tether(*os.File, int) error { return nil }
