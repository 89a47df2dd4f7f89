package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// usage is the peak proportional memory, in KiB, of Landfall with its children and alone, and
// Landfall's own CPU time.
type usage struct {
	all, own int
	cpu      time.Duration
}

func watchUsage(cmd *exec.Cmd) (usage, error) {
	if err := cmd.Start(); err != nil {
		return usage{}, err
	}
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()
	var peak usage
	pid := strconv.Itoa(cmd.Process.Pid)
	for pause := 100 * time.Millisecond; ; {
		select {
		case err := <-exited:
			return peak, err
		case <-time.After(pause):
		}
		began := time.Now()
		own := memoryOf(pid)
		all := own
		lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
		for _, list := range lists {
			for _, child := range fieldsOf(list) {
				all += memoryOf(child)
			}
		}
		peak.own, peak.all = max(peak.own, own), max(peak.all, all)
		if stat := fieldsOf("/proc/" + pid + "/stat"); len(stat) > 14 {
			user, _ := strconv.Atoi(stat[13])
			system, _ := strconv.Atoi(stat[14])
			peak.cpu = time.Duration(user+system) * 10 * time.Millisecond
		}
		// A reading walks every page, and stalls the process meanwhile.
		pause = max(100*time.Millisecond, 10*time.Since(began))
	}
}

func memoryOf(pid string) int {
	fields := fieldsOf(fmt.Sprintf("/proc/%s/smaps_rollup", pid))
	for i, field := range fields {
		if field == "Pss:" {
			kib, _ := strconv.Atoi(fields[i+1])
			return kib
		}
	}
	return 0
}

// fieldsOf is empty for a process that has just ended.
func fieldsOf(path string) []string {
	content, _ := os.ReadFile(path)
	return strings.Fields(string(content))
}
