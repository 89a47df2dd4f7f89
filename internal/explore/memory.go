package explore

import (
	"strconv"

	"github.com/landfall/landfall/clusters"
)

// memory has what a session's replays met in its earlier steps. Each verdict is a new search, with a
// symmetry of its own, but the same choices still lead to the same place. So a run that joins
// another in an earlier step needs no clusters the second time.
type memory map[place]*clusters.Choice

// place stands for the way so far. A nil choice there means that the event ended with nothing newly refused.
type place uint64

func (p place) after(option string) place {
	return place(hash(strconv.FormatUint(uint64(p), 16), option))
}

func (m memory) note(at place, choice clusters.Choice) {
	// Its words name the Pods of one run.
	choice.Describe = func(int) string { return "" }
	m[at] = &choice
}

// recall takes a walk as far as the memory goes, and reports whether it ended there, within so many events.
func (m memory) recall(w *walk, events int) (ended bool) {
	var at place
	for w.step = 0; w.step < events; {
		choice, met := m[at]
		switch {
		case !met:
			return false
		case choice != nil:
			at = at.after(choice.Options[w.Choose(*choice)].Name)
		case w.known:
			return true
		default:
			at = at.after("")
			w.step++
		}
	}
	return false
}
