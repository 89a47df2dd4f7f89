package diff

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

// aliases gives the objects whose names the API server completed names that both sides share:
// the second from the prefix job- is job-#2.
type aliases struct {
	names map[result.ObjectID]string
	made  map[result.ObjectID]int
}

func newAliases() *aliases {
	return &aliases{names: map[result.ObjectID]string{}, made: map[result.ObjectID]int{}}
}

func (a *aliases) learn(request *result.Request) result.ObjectID {
	id := request.Object
	if request.GenerateName == "" {
		return a.of(id)
	}
	id.Name = request.GenerateName
	a.made[id]++
	id.Name += "#" + strconv.Itoa(a.made[id])
	a.names[request.Object] = id.Name
	return id
}

func (a *aliases) of(id result.ObjectID) result.ObjectID {
	id.Name = cmp.Or(a.names[id], id.Name)
	return id
}

// generated matches what differs from run to run: UIDs, times, and the suffixes and hashes that
// Kubernetes spells without vowels.
var generated = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)|` +
	`(?P<keep>kube-api-access-|(?:pod-template|controller-revision)-hash(?:[":= ]| in \(| notin \()+)[a-z0-9-]+`)

func withoutGenerated(text string) string { return generated.ReplaceAllString(text, "${keep}*") }

func compareIDs(a, b result.ObjectID) int {
	return cmp.Or(
		cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Group, b.Group),
	)
}

func compareSubjects(a, b subject) int {
	return cmp.Or(cmp.Compare(a.cluster, b.cluster), compareIDs(a.id, b.id))
}

// keysOf lists the keys of both sides, in order.
func keysOf[K comparable, V any](p pair[map[K]V], compare func(a, b K) int) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(p[from])), maps.Keys(p[to]))
	slices.SortFunc(keys, compare)
	return slices.Compact(keys)
}

// union adds items to a sorted list.
func union[T cmp.Ordered](list []T, items ...T) []T { return sorted(slices.Concat(list, items)) }

func sorted[T cmp.Ordered](items []T) []T { return slices.Compact(slices.Sorted(slices.Values(items))) }

// without returns the items that a sorted list lacks.
func without[T cmp.Ordered](items, list []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		_, found := slices.BinarySearch(list, item)
		return found
	})
}

func equal[T comparable](p pair[[]T]) bool { return slices.Equal(p[from], p[to]) }

// own leaves each of two sorted lists with what the other lacks.
func own[T cmp.Ordered](p pair[[]T]) pair[[]T] {
	return pair[[]T]{without(p[from], p[to]), without(p[to], p[from])}
}

const shownNodes = 12

func nodeList(nodes []string) string {
	if len(nodes) > shownNodes {
		return fmt.Sprintf("%s and %d more", strings.Join(nodes[:shownNodes], ", "), len(nodes)-shownNodes)
	}
	return strings.Join(nodes, ", ")
}

// nodeLists spells out small sets, and of large ones only what the other lacks.
func nodeLists(sets pair[[]string]) pair[string] {
	if max(len(sets[from]), len(sets[to])) <= shownNodes {
		return both(sets, nodeList)
	}
	var texts pair[string]
	for side, nodes := range own(sets) {
		texts[side] = joined(", among them ", fmt.Sprint(len(sets[side]), " nodes"), nodeList(nodes))
	}
	return texts
}
