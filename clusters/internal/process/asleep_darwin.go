package process

import (
	"fmt"
	"syscall"
	"unsafe"
)

// taskInfo is struct proc_taskinfo of <sys/proc_info.h>.
type taskInfo struct {
	_                [2]uint64
	user, system     uint64
	_                [2]uint64
	_                [8]int32
	switches         int32
	threads, running int32
	_                int32
}

// threadsAsleep takes two readings, since the kernel counts one thread after another.
func threadsAsleep(pid int) (bool, error) {
	const callPIDInfo, flavorTaskInfo = 2, 4
	var readings [2]taskInfo
	for i := range readings {
		size := unsafe.Sizeof(readings[i])
		filled, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO,
			callPIDInfo, uintptr(pid), flavorTaskInfo, 0, uintptr(unsafe.Pointer(&readings[i])), size)
		if errno != 0 || filled != size || readings[i].threads == 0 {
			return false, fmt.Errorf("proc_pidinfo gave %d bytes: %w", filled, errno)
		}
	}
	return readings[0].running == 0 && readings[0] == readings[1], nil
}
