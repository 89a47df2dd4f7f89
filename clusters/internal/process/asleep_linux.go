package process

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// threadsAsleep reads one thread after another. If none of them used any CPU time meanwhile, none
// can have woken one that had been read already, and then gone to sleep.
func threadsAsleep(pid int) (bool, error) {
	before, err := cpuTime(pid)
	if err != nil {
		return false, err
	}
	folder := fmt.Sprintf("/proc/%d/task/", pid)
	threads, err := os.ReadDir(folder)
	if err != nil {
		return false, err
	}
	for _, thread := range threads {
		stat, err := os.ReadFile(folder + thread.Name() + "/stat")
		if errors.Is(err, os.ErrPermission) {
			return false, err
		}
		// The state follows the name, which is in brackets. A thread that has just ended has none.
		if !bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" S ")) {
			return false, nil
		}
	}
	after, err := cpuTime(pid)
	return len(threads) > 0 && after == before, err
}

// cpuTime reads the clock that clock_getcpuclockid(3) would name.
func cpuTime(pid int) (used unix.Timespec, err error) {
	const schedulerClock = 2
	err = unix.ClockGettime(int32(^pid<<3|schedulerClock), &used)
	return used, err
}
