package karmada

import (
	"bytes"
	"regexp"
	"strconv"
	"sync"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// evidenceModules are the scheduler's files that log the steps of a decision.
const evidenceModules = "scheduler=4,generic_scheduler=4,util=4"

// decision is one run of the scheduler for one binding.
type decision struct {
	// scores has every member that passed the filters.
	scores map[string]int
	// room is how many more replicas each could take. It is empty for an object that has none.
	room   map[string]int
	result clusters.Split
}

// evidence reads the scheduler's log. It has one worker, so the lines of a decision come together.
type evidence struct {
	mu      sync.Mutex
	current decision
	// decisions are those that have not been weighed yet, by binding.
	decisions map[string][]decision
	// canaries has the complaints about private bindings.
	canaries []byte

	// histories belongs to the goroutine that settles.
	histories map[string]*history
}

var (
	decided = regexp.MustCompile(`ResourceBinding\(([^)]+)\) scheduled to clusters`)
	counted = regexp.MustCompile(`\{([a-z0-9][-a-z0-9.]*) (\d+)`)
)

func countsIn(line []byte) map[string]int {
	counts := map[string]int{}
	for _, match := range counted.FindAllSubmatch(line, -1) {
		counts[string(match[1])], _ = strconv.Atoi(string(match[2]))
	}
	return counts
}

// read takes a line of the log, and reports whether anyone may be waiting for it.
func (e *evidence) read(line []byte) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case bytes.Contains(line, []byte("] Feasible clusters scores: ")):
		e.current = decision{scores: countsIn(line)}
	case bytes.Contains(line, []byte("] Target cluster")):
		e.current.room = countsIn(line)
	case bytes.Contains(line, []byte("failed to get placement")) && bytes.Contains(line, []byte(journal.Private)):
		e.canaries = append(e.canaries, line...)
		return true
	default:
		if match := decided.FindSubmatch(line); match != nil {
			if e.decisions == nil {
				e.decisions = map[string][]decision{}
			}
			e.current.result = countsIn(line)
			e.decisions[string(match[1])] = append(e.decisions[string(match[1])], e.current)
			e.current = decision{}
		}
	}
	return false
}

func (e *evidence) mentioned(canary string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return bytes.Contains(e.canaries, []byte(canary))
}

// take hands over the decisions that have been read since it was last called.
func (e *evidence) take() map[string][]decision {
	e.mu.Lock()
	defer e.mu.Unlock()
	taken := e.decisions
	e.decisions, e.canaries = nil, nil
	return taken
}

// resultOf is what the scheduler made of a probe, or nil.
func (e *evidence) resultOf(key string) clusters.Split {
	e.mu.Lock()
	defer e.mu.Unlock()
	if decisions := e.decisions[key]; len(decisions) > 0 {
		return decisions[0].result
	}
	return nil
}
