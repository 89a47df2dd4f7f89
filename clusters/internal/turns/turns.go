// Package turns takes the races out of a cluster. It holds back each thing that could happen in
// more than one order or way, and lets one of them happen whenever the programs are at rest. Which
// one is up to a [clusters.Chooser]; what comes of it is up to the real programs.
package turns

import (
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/scheduler"
	"github.com/landfall/landfall/clusters/internal/signal"
)

// A cluster is coarse from this many Pods, or this many scores of a Pod on a node. Its Pods then
// take their turns together, and its layout is not listed.
const (
	mostPods   = 200
	mostScores = 30_000
	// mostScored is about the largest sample of nodes that the scheduler takes.
	mostScored = 400
)

// Turns steers one cluster.
type Turns struct {
	Cluster   string
	Journal   *journal.Journal
	Gateway   *gateway.Gateway
	Changed   *signal.Signal
	Scheduler *scheduler.Scheduler
	// Controllers is the controller manager's name at the gateway.
	Controllers string
	// DropScores restarts the scheduler without its log of scores, unless that is needed.
	DropScores func(context.Context) error
	// Eligible makes the nodes that passed each Pod's filters a part of the layout.
	Eligible bool
	// Availability does the same for the fewest ready Pods so far in the step.
	Availability clusters.Availability

	mu sync.Mutex
	// chooser is nil while nothing is held back.
	chooser func(clusters.Choice) int
	held
}

// held is what a reset forgets.
type held struct {
	upgrade upgrade
	coarse  bool
	classes map[*corev1.Pod]string
	// tried has the journal's place when each waiting Pod was last refused, and refreshed the same
	// for them all while nothing is steered.
	tried     map[types.UID]int64
	refreshed int64
	// denied counts the refused bindings of each Pod since the fleet last settled.
	denied map[types.UID]int
	// start is where the scheduler's next sample starts, and favourite where its ties go in a coarse
	// cluster. Both are chosen anew once no turn is left.
	start     *int
	favourite string
	// kubelets has each start and stop of a Pod that was asked for: true once it has had its turn.
	kubelets map[transition]bool
	// removals has the Pods that each ReplicaSet has asked to delete.
	removals map[types.UID]*removal
	// evictions has the request for each Pod that a taint is about to evict.
	evictions map[types.UID]*http.Request
	// pickers are the other owners whose controller has deleted one of several Pods.
	pickers map[types.UID]bool
	// creations has the standing of each controller that waits for a quota.
	creations map[types.UID]*creation
	volumes   map[types.UID]*volume
	// taken has an entry for each turn, which is empty unless the turn could be rehearsed.
	taken     []addition
	rehearsal *rehearsal
}

// turn is one thing that could happen next.
type turn struct {
	clusters.Option
	// text says that it happened.
	text string
	take func(context.Context) error
	// places has the Pods that it gives to the scheduler, if it does nothing else.
	places []*corev1.Pod
}

// Forget drops what was held back for objects that a reset has removed. It is also the first call.
func (t *Turns) Forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held = held{
		denied:  map[types.UID]int{},
		classes: map[*corev1.Pod]string{}, tried: map[types.UID]int64{}, kubelets: map[transition]bool{},
		removals: map[types.UID]*removal{}, creations: map[types.UID]*creation{}, volumes: map[types.UID]*volume{},
		pickers: map[types.UID]bool{}, evictions: map[types.UID]*http.Request{},
	}
}

// Restored is Forget for a cluster that has gone back to a checkpoint, and is as large as it was.
func (t *Turns) Restored() {
	coarse := t.isCoarse()
	t.Forget()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.coarse = coarse
}

// Steer starts to hold things back for a chooser or, with nil, lets them all go.
func (t *Turns) Steer(ctx context.Context, chooser func(clusters.Choice) int) error {
	t.mu.Lock()
	t.chooser = chooser
	t.mu.Unlock()
	if chooser != nil {
		return t.Scheduler.Steer(ctx, t)
	}
	// A step that ended in an error can leave turns waiting.
	for _, waiting := range slices.Concat(t.transitions(true), t.transitions(false)) {
		if err := t.release(ctx, waiting); err != nil {
			return err
		}
	}
	return t.Scheduler.Steer(ctx, nil)
}

func (t *Turns) steered() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.chooser != nil
}

func (t *Turns) choose(choice clusters.Choice) int {
	t.mu.Lock()
	chooser := t.chooser
	t.mu.Unlock()
	if chooser == nil {
		return rand.IntN(len(choice.Options))
	}
	return chooser(choice)
}

// Unsteered implements [scheduler.Steering].
func (t *Turns) Unsteered() {
	t.choose(clusters.Choice{Options: []clusters.Option{{Name: "by chance"}}, Partial: true})
}

// Waiting reports whether there is a turn to take.
func (t *Turns) Waiting() bool {
	return t.steered() && (len(t.transitions(true))+len(t.transitions(false))+len(t.surplus())+len(t.creators()) > 0 ||
		len(t.evicting())+len(t.unplacedVolumes()) > 0 || len(t.untried()) > 0)
}

// Take takes one turn. The cluster must be at rest.
func (t *Turns) Take(ctx context.Context) error {
	if volumes := t.unplacedVolumes(); len(volumes) > 0 {
		t.noteTurn(nil)
		t.placeVolume(volumes[0])
		return nil
	}
	if err := t.measure(ctx); err != nil {
		return err
	}
	turns, err := t.available(ctx)
	if err != nil || len(turns) == 0 {
		return err
	}
	var chosen int
	if len(turns) > 1 {
		choice := clusters.Choice{Describe: func(i int) string { return turns[i].text + " before " + turns[1-min(i, 1)].text }}
		for _, one := range turns {
			choice.Options = append(choice.Options, one.Option)
		}
		chosen = t.choose(choice)
		turns[chosen].places = nil
	}
	t.noteTurn(turns[chosen].places)
	return turns[chosen].take(ctx)
}

// Done is called once no turn is left.
func (t *Turns) Done() {
	if t.pickedByChance() {
		t.Unsteered()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.start, t.favourite = nil, ""
	clear(t.denied)
}

func (t *Turns) measure(ctx context.Context) error {
	pods, nodes := len(t.Journal.Entries(journal.Pods)), len(t.Journal.Entries(journal.Nodes))
	costly := pods*min(nodes, mostScored) > mostScores
	t.mu.Lock()
	t.coarse = t.coarse || pods > mostPods || costly
	t.mu.Unlock()
	if costly {
		return t.DropScores(ctx)
	}
	return nil
}

func (t *Turns) isCoarse() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.coarse
}

// available lists the turns to choose from, with what is quickest in a real cluster first. It leaves
// out those whose place in the order cannot matter yet.
func (t *Turns) available(ctx context.Context) ([]turn, error) {
	stops, untried := t.transitions(true), t.untried()
	others := slices.Concat(t.evictionTurns(), t.startTurns(), t.removalTurns(), t.creationTurns())
	if t.isCoarse() {
		t.Unsteered()
		switch {
		case len(stops) > 0:
			return []turn{t.together(stops)}, nil
		case len(others) > 0:
			return others[:1], nil
		}
		return t.coarseTurns(untried), nil
	}
	if t.lostTogether(untried) {
		t.Unsteered()
	}
	if nominated, ok := t.nominatedTurn(stops, untried); ok {
		return []turn{nominated}, nil
	}
	waiting := t.Scheduler.Waiting()
	if harmless := t.outOfTheWay(stops, waiting); len(harmless) > 0 {
		return []turn{t.together(harmless)}, nil
	}
	// Placing a Pod frees no quota, unless that moves a rollout on or preempts, so it can come after every creation.
	frees := func(pod *corev1.Pod) bool { return t.inRollout(pod) || t.mayPreempt(pod) }
	if len(t.creators()) > 0 && !slices.ContainsFunc(untried, frees) {
		untried = nil
	}
	// A Pod that stops changes only what fits, and who may make a successor.
	switch {
	case len(waiting) > 0 || len(t.creators()) > 0:
		others = append(t.stopTurns(stops), others...)
	case len(others) > 0:
	case slices.ContainsFunc(stops, t.awaitsSuccessor):
		others = t.stopTurns(stops)
	case len(stops) > 0:
		others = []turn{t.together(stops)}
	}
	placements, err := t.placementTurns(ctx, untried, len(others) == 0)
	return append(others, placements...), err
}

// order has the chooser put things in order, one place at a time.
func (t *Turns) order(things []clusters.Fact, describe func(thing, place int) string) []int {
	var left, ordered []int
	for i := range things {
		left = append(left, i)
	}
	var placed []clusters.Fact
	for len(left) > 1 {
		place, among := len(ordered), slices.Clone(left)
		choice := clusters.Choice{Describe: func(i int) string { return describe(among[i], place) }}
		for _, i := range left {
			fact := things[i]
			fact.What += " in place " + strconv.Itoa(place)
			choice.Options = append(choice.Options, clusters.Option{Name: fact.What + fact.Node, Add: append(slices.Clone(placed), fact)})
		}
		chosen := t.choose(choice)
		placed, ordered = choice.Options[chosen].Add, append(ordered, left[chosen])
		left = slices.Delete(left, chosen, chosen+1)
	}
	return append(ordered, left...)
}
