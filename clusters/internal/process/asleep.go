package process

import (
	"bytes"
	"fmt"
	"os"
)

// Asleep is false while a thread of the process runs or waits for a CPU. A Go program whose
// threads all sleep has handled all that reached its sockets, however starved of CPU it is.
// Where there is no /proc to ask, it is always true.
func (p *Process) Asleep() bool {
	folder := fmt.Sprintf("/proc/%d/task/", p.pid)
	threads, _ := os.ReadDir(folder)
	for _, thread := range threads {
		stat, _ := os.ReadFile(folder + thread.Name() + "/stat")
		if bytes.Contains(stat, []byte(") R ")) || bytes.Contains(stat, []byte(") D ")) {
			return false
		}
	}
	return true
}
