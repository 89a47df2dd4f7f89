package karmada

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// A decision of the scheduler's that a tie may bear on is not stored. Its binding is held until all is
// at rest, when probes show each split that the scheduler could make of it, and the chooser picks one.
// The scheduler then decides again, and what it writes carries the chosen split.

// appliedPlacement is how the scheduler knows that a binding needs no new decision.
const appliedPlacement = "policy.karmada.io/applied-placement"

// steering is shared by the goroutine that settles and those that serve the scheduler.
type steering struct {
	mu sync.Mutex
	// chooser is nil while Karmada goes its own way.
	chooser func(clusters.Choice) int
	// probing is set while the scheduler may know of members that do not exist.
	probing bool
	steered
}

// steered is what a reset forgets. Bindings go by their UIDs.
type steered struct {
	held     sets.Set[types.UID]
	verdicts map[types.UID]verdict
	// uids has the probes' UIDs that agree with each template's splits so far, by its own.
	uids map[types.UID][]string
	// splits has each binding's so far, by its key. A copy can outlast the split that made it.
	splits map[string][]string
	// decided has the bindings that were given members since the last rest.
	decided sets.Set[types.UID]
}

// verdict is what the scheduler is to write to a binding, once.
type verdict struct {
	// It holds for this generation of the binding, and this revision of the members.
	generation, members int64
	// trigger is the binding's rescheduleTriggeredAt.
	trigger string
	// targets is empty if the scheduler's own answer stands.
	targets []target
}

func (s *steering) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steered = steered{
		held: sets.New[types.UID](), verdicts: map[types.UID]verdict{}, uids: map[types.UID][]string{},
		splits: map[string][]string{}, decided: sets.New[types.UID](),
	}
}

func (s *steering) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *steering) holds(b *binding) (held bool) {
	s.update(func() { held = s.held.Has(b.UID) })
	return held
}

func (s *steering) choose(choice clusters.Choice) int {
	var chooser func(clusters.Choice) int
	s.update(func() { chooser = s.chooser })
	if chooser == nil {
		return 0
	}
	return chooser(choice)
}

// Steer starts to hold decisions back for a chooser or, with nil, lets them all go.
func (k *addon) Steer(ctx context.Context, chooser func(clusters.Choice) int) error {
	k.steering.update(func() { k.steering.chooser = chooser })
	if chooser != nil {
		return nil
	}
	// A step that ended in an error can leave bindings held.
	for _, b := range k.held() {
		if err := k.release(ctx, b, nil); err != nil {
			return err
		}
	}
	return nil
}

// Facts lists what Karmada has decided, and what that says of the templates' UIDs.
func (k *addon) Facts() (facts []clusters.Fact) {
	all := k.store.bindings()
	k.steering.update(func() {
		for _, b := range all {
			what := fmt.Sprint(b.key(), " is on ", splitOf(b.Spec.Clusters), k.steering.uids[b.Spec.Resource.UID])
			facts = append(facts, clusters.Fact{What: what})
		}
		for key, splits := range k.steering.splits {
			facts = append(facts, clusters.Fact{What: fmt.Sprint(key, " was given ", splits)})
		}
	})
	return facts
}

func (k *addon) held() []*binding {
	return slices.DeleteFunc(k.store.bindings(), func(b *binding) bool { return !k.steering.holds(b) })
}

// holdDecisions stands between the scheduler and the bindings that it writes to.
func (k *addon) holdDecisions(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := gateway.Parse(r)
		if r.Method != http.MethodPatch || !strings.HasSuffix(request.Resource.Resource, "resourcebindings") {
			next.ServeHTTP(w, r)
			return
		}
		patch, err := io.ReadAll(r.Body)
		if err == nil {
			patch, err = k.review(r.Context(), request, patch)
		}
		switch {
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		case patch == nil:
			gateway.Succeed(w)
		default:
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(patch)), int64(len(patch))
			next.ServeHTTP(w, r)
		}
	})
}

// review returns the patch to store in place of the scheduler's, or nil for none.
func (k *addon) review(ctx context.Context, request gateway.Request, patch []byte) ([]byte, error) {
	ofStatus := request.Subresource != ""
	if request.Namespace == journal.Private {
		if !ofStatus {
			k.evidence.answer(request.Name, patch)
		}
		return nil, nil
	}
	if err := k.controlPlane.Journal.Sync(ctx); err != nil {
		return nil, err
	}
	b, s := k.store.binding(path.Join(request.Namespace, request.Name)), &k.steering
	s.mu.Lock()
	defer s.mu.Unlock()
	if b == nil || s.chooser == nil {
		return patch, nil
	}
	v := s.verdicts[b.UID]
	unwritten := b.Annotations[appliedPlacement] == ""
	released := !ofStatus && unwritten && v.generation == b.Generation && v.members == k.controlPlane.Journal.Edited(registrations)
	// A triggered rescheduling that changes nothing shows only in the status.
	decides := !ofStatus || b.rebalances() && v.trigger != b.Spec.RescheduleTriggeredAt
	if s.probing || s.held.Has(b.UID) || decides && !released && b.mayTie() && k.canProbe(b) {
		s.held.Insert(b.UID)
		return nil, nil
	}
	if !ofStatus {
		s.decided.Insert(b.UID)
	}
	if !released || len(v.targets) == 0 {
		return patch, nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(patch, &fields); err != nil {
		return nil, err
	}
	fields["spec"], _ = json.Marshal(map[string][]target{"clusters": v.targets}) // plain data always encodes
	return json.Marshal(fields)
}

// release has the scheduler decide again, and write its decision even if that changes nothing.
func (k *addon) release(ctx context.Context, b *binding, targets []target) error {
	j := k.controlPlane.Journal
	v := verdict{generation: b.Generation + 1, members: j.Edited(registrations), trigger: b.Spec.RescheduleTriggeredAt, targets: targets}
	k.steering.update(func() {
		k.steering.held.Delete(b.UID)
		k.steering.verdicts[b.UID] = v
	})
	// A write of its status can come in between.
	for ; b != nil && b.Generation < v.generation; b = k.store.binding(b.key()) {
		content, err := b.content()
		if err != nil {
			return err
		}
		content.SetGeneration(v.generation)
		unstructured.RemoveNestedField(content.Object, "metadata", "annotations", appliedPlacement)
		value, err := content.MarshalJSON()
		if err != nil {
			return err
		}
		if err := j.Replace(ctx, b.entry, value); err != nil {
			return err
		}
		if err := j.Sync(ctx); err != nil {
			return err
		}
	}
	return nil
}
