package explore

import (
	"cmp"
	"math"
	"slices"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/engine"
)

// search goes through the states that a scenario can reach. It keeps no cluster's state: each
// outcome is a new run from the first step, which follows an earlier one up to some choice.
type search struct {
	symmetry *Symmetry
	// visited has the key of every state that a run has gone on from.
	visited map[uint64]bool
	// frontier has the options that no run has taken yet, in the order in which they were met.
	frontier []*branch
	queued   map[uint64]*branch
	// partial is set once some outcome is known to be out of reach.
	partial bool
	runs    int
}

// path is the choices of a run, the latest first. Branches share their beginnings.
type path struct {
	option string
	before *path
}

func (p *path) options() (names []string) {
	for ; p != nil; p = p.before {
		names = append(names, p.option)
	}
	slices.Reverse(names)
	return names
}

// branch is a state that has yet to be visited, and the way there.
type branch struct {
	key  uint64
	path *path
	// aims are those that lead here, most urgent first.
	aims []rankedAim
}

type rankedAim struct {
	aim
	rank int
}

func newSearch(symmetry *Symmetry) *search {
	return &search{symmetry: symmetry, visited: map[uint64]bool{}, queued: map[uint64]*branch{}}
}

// next returns the next run, or nil if every state has been visited.
func (s *search) next() *walk {
	if s.runs == 0 {
		return s.start(&branch{})
	}
	if s.exhausted() {
		return nil
	}
	urgency := func(b *branch) int {
		if len(b.aims) == 0 {
			return math.MaxInt
		}
		return b.aims[0].rank
	}
	return s.start(slices.MinFunc(s.frontier, func(a, b *branch) int { return cmp.Compare(urgency(a), urgency(b)) }))
}

func (s *search) start(b *branch) *walk {
	s.runs++
	s.visited[b.key] = true
	return &walk{search: s, number: s.runs, plan: b.path.options(), aims: b.aims, own: map[uint64]bool{b.key: true}}
}

func (s *search) exhausted() bool {
	s.frontier = slices.DeleteFunc(s.frontier, func(b *branch) bool { return s.visited[b.key] })
	return len(s.frontier) == 0
}

func (s *search) outcomes() result.Outcomes {
	return result.Outcomes{Count: s.runs, Complete: s.exhausted() && !s.partial}
}

// walk makes the choices of one run.
type walk struct {
	*search
	number int
	engine *engine.Engine
	// plan has the options that lead to its branch, and path those that it has taken.
	plan []string
	path *path
	// loose has choices to repeat wherever they are on offer, on clusters that offer fewer.
	loose []made
	aims  []rankedAim
	// own has the states that this run has been in. Meeting one again is no reason to stop.
	own map[uint64]bool
	// known is set once all that lies ahead is for other runs, so that this one can end with its step.
	known bool
	step  int
	made  []made
}

// made is a choice that had more than one option.
type made struct {
	step         int
	option, text string
}

// Choose implements [clusters.Chooser].
func (w *walk) Choose(choice clusters.Choice) int {
	w.partial = w.partial || choice.Partial
	if len(choice.Options) == 1 {
		return 0
	}
	chosen := -1
	if at := len(w.made); at < len(w.plan) {
		chosen = slices.IndexFunc(choice.Options, func(option clusters.Option) bool { return option.Name == w.plan[at] })
		if chosen < 0 {
			w.lose()
		}
	}
	for i, earlier := range w.loose {
		chosen = slices.IndexFunc(choice.Options, func(option clusters.Option) bool { return option.Name == earlier.option })
		if chosen >= 0 && earlier.step == w.step {
			w.loose = w.loose[i+1:]
			break
		}
		chosen = -1
	}
	if chosen < 0 {
		chosen = w.explore(choice)
	}
	w.record(made{step: w.step, option: choice.Options[chosen].Name, text: choice.Describe(chosen)})
	return chosen
}

func (w *walk) record(choice made) {
	w.path, w.made = &path{option: choice.option, before: w.path}, append(w.made, choice)
}

// restart has the run begin again, and repeat the choices that it has made.
func (w *walk) restart() {
	if len(w.made) > len(w.plan) {
		w.plan = w.path.options()
	}
	w.path, w.made, w.known = nil, nil, false
}

// lose is for a run that did not go as the one that it follows, as when a real timer fires sooner.
// It is a real outcome all the same, but its branch has not been visited.
func (w *walk) lose() { w.partial, w.plan = true, nil }

// end is called after the last step that the run takes.
func (w *walk) end() {
	if len(w.made) < len(w.plan) {
		w.lose()
	}
}

// explore takes one option that leads to a new state, and leaves the others to later runs.
func (w *walk) explore(choice clusters.Choice) int {
	if w.known {
		return 0
	}
	g := w.symmetry.graphOf(choice.Layout)
	keys := w.keysOf(g, choice)
	var fresh []int
	for i, key := range keys {
		if !w.visited[key] && slices.Index(keys, key) == i {
			fresh = append(fresh, i)
		}
	}
	if len(fresh) == 0 {
		again := slices.IndexFunc(keys, func(key uint64) bool { return w.own[key] })
		w.known = again < 0
		return max(again, 0)
	}
	if w.number == 1 && len(w.made) == 0 {
		for rank, one := range aimsFor(g) {
			w.aims = append(w.aims, rankedAim{one, rank})
		}
	}
	chosen := fresh[0]
	switch {
	case w.number == 1:
	case len(w.aims) > 0:
		chosen = w.aims[0].pick(g, choice.Options, fresh)
	default:
		// As good as a random pick, and the same every time.
		chosen = slices.MinFunc(fresh, func(a, b int) int { return cmp.Compare(mix(keys[a]+uint64(w.number)), mix(keys[b]+uint64(w.number))) })
	}
	w.visited[keys[chosen]], w.own[keys[chosen]] = true, true
	for _, i := range fresh {
		if i != chosen && w.queued[keys[i]] == nil {
			w.queued[keys[i]] = &branch{key: keys[i], path: &path{option: choice.Options[i].Name, before: w.path}}
			w.frontier = append(w.frontier, w.queued[keys[i]])
		}
	}
	// Each aim goes on with the option that it would have taken.
	var staying []rankedAim
	for _, one := range w.aims {
		if wanted := one.pick(g, choice.Options, fresh); wanted == chosen {
			staying = append(staying, one)
		} else {
			b := w.queued[keys[wanted]]
			b.aims = append(b.aims, one)
			slices.SortFunc(b.aims, func(x, y rankedAim) int { return x.rank - y.rank })
		}
	}
	w.aims = staying
	return chosen
}

// keysOf identifies the state after each option. A coarse layout can only be told by the way there.
func (w *walk) keysOf(g *graph, choice clusters.Choice) []uint64 {
	keys := make([]uint64, len(choice.Options))
	if choice.Layout.Coarse {
		before := hash(w.path.options()...)
		for i, option := range choice.Options {
			keys[i] = mix(before) + hash(option.Name)
		}
		return keys
	}
	for i, key := range g.keys(choice.Options) {
		keys[i] = mix(key) + uint64(w.step)
	}
	return keys
}
