package karmada

import (
	"bytes"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// evidenceModules are the scheduler's files that log the steps of a decision, and the members that it learns of.
const evidenceModules = "scheduler=4,generic_scheduler=4,util=4,event_handler=3"

// ranking is the scheduler's figures for one binding.
type ranking struct {
	// scores has every member that passed the filters.
	scores map[string]int
	// room is how many more replicas each could take. It is empty for an object that has none.
	room map[string]int
}

// findings is what the scheduler made of each probe, by its name.
type findings struct {
	rankings map[string]ranking
	patches  map[string][]byte
}

// evidence reads the scheduler's log. It has one worker, so the lines of a decision come together.
type evidence struct {
	mu      sync.Mutex
	current ranking
	found   findings
	// canaries has the complaints about private bindings.
	canaries []byte
	// aliasEvents counts each alias that the scheduler's cache has gained or lost.
	aliasEvents atomic.Int64
}

var (
	decided    = regexp.MustCompile(`ResourceBinding\((` + journal.Private + `/)?([^)]+)\) scheduled to clusters`)
	counted    = regexp.MustCompile(`\{([a-z0-9][-a-z0-9.]*) (\d+)`)
	aliasEvent = regexp.MustCompile(`\] (Add|Delete) event for cluster ` + journal.Private)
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
		e.current = ranking{scores: countsIn(line)}
	case bytes.Contains(line, []byte("] Target cluster")):
		e.current.room = countsIn(line)
	case bytes.Contains(line, []byte("failed to get placement")) && bytes.Contains(line, []byte(journal.Private)):
		e.canaries = append(e.canaries, line...)
		return true
	case aliasEvent.Match(line):
		e.aliasEvents.Add(1)
		return true
	default:
		match := decided.FindSubmatch(line)
		if match == nil {
			break
		}
		if len(match[1]) > 0 {
			e.findings().rankings[string(match[2])] = e.current
		}
		e.current = ranking{}
	}
	return false
}

// findings needs the lock.
func (e *evidence) findings() findings {
	if e.found.rankings == nil {
		e.found = findings{rankings: map[string]ranking{}, patches: map[string][]byte{}}
	}
	return e.found
}

// answer takes the scheduler's patch to a probe.
func (e *evidence) answer(probe string, patch []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.findings().patches[probe] = patch
}

func (e *evidence) mentioned(canary string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return bytes.Contains(e.canaries, []byte(canary))
}

// take hands over what has been found since it was last called.
func (e *evidence) take() findings {
	e.mu.Lock()
	defer e.mu.Unlock()
	taken := e.found
	e.found, e.canaries = findings{}, nil
	return taken
}
