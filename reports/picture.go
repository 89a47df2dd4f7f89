package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

const (
	// maxDrawn is the most nodes of a cluster that are drawn one by one; past it, like ones fold.
	maxDrawn = 24
	// tilesInView is how many tiles of a zone show before the reader asks for the rest.
	tilesInView = 6
	hues        = 8
)

// picture is the state after one step, as the HTML report draws it.
type picture struct {
	// Lenses are the workloads through which the nodes can be seen. The first is shown.
	Lenses   []chip
	Routes   []route
	Clusters []clusterPicture
}

// chip stands for the Pods of a workload, which has the same hue all through a picture.
type chip struct {
	Name  string
	Count int
	Hue   int
}

// route is the way from a policy through an object to the members.
type route struct {
	Policy, Also, How, Message string
	Object                     cell
	Members                    []cell
}

type clusterPicture struct {
	Name, About, Taints string
	Down                bool
	Zones               []zonePicture
	// Missing are the workloads with Pods that are on no node, or were never made.
	Missing []string
}

type zonePicture struct {
	Name        string
	Nodes       int
	Tiles, More []tile
}

// tile is one node, or several that are alike.
type tile struct {
	Name   string
	Names  []string
	Labels string
	Taints string
	Pods   []chip
	// Verdicts has each thing that is said of the node once, with the lenses that show it.
	Verdicts []verdict

	rank rank
}

type verdict struct {
	cell
	Lenses []int
}

func pictureOf(step *result.Step) *picture {
	o := step.Observation
	workloads, labelKeys := byInterest(step)
	hue := map[result.ObjectID]int{}
	for i, id := range workloads {
		hue[id] = i % hues
	}
	p := &picture{Lenses: each(workloads, func(id result.ObjectID) chip { return chip{Name: id.String(), Hue: hue[id]} }), Routes: routes(o)}
	for _, cluster := range pointers(o.Clusters) {
		c := clusterPicture{Name: cluster.Name, Zones: zones(cluster, workloads, labelKeys, hue)}
		c.Missing = each(wrongIn(cluster), func(b block) string { return b.Title })
		if m := cluster.Member; m != nil {
			c.About, c.Taints, c.Down = join(" · ", location(m), pairs(m.Labels)), strings.Join(m.Taints, ", "), !m.Ready
		}
		if c.Name != "" || len(c.Zones)+len(c.Missing) > 0 {
			p.Clusters = append(p.Clusters, c)
		}
	}
	if len(p.Routes)+len(p.Clusters) == 0 {
		return nil
	}
	return p
}

// byInterest orders the workloads that have Pods: those of failed checks, those that do not run,
// those of other checks, then the rest. It also gives the node labels that the checks mention.
func byInterest(step *result.Step) (workloads []result.ObjectID, labelKeys []string) {
	const failing, stuck, checked = 3, 2, 1
	podInterest, interest := map[result.PodID]int{}, map[result.ObjectID]int{}
	for _, check := range step.Checks {
		level := checked
		if check.Failed() {
			level = failing
		}
		for _, id := range check.Focus.Pods {
			podInterest[id] = max(podInterest[id], level)
		}
		labelKeys = append(labelKeys, check.Focus.LabelKeys...)
	}
	for _, cluster := range pointers(step.Observation.Clusters) {
		for _, pod := range podsOf(cluster) {
			id := workload.Of(pod)
			workloads = append(workloads, id)
			interest[id] = max(interest[id], podInterest[result.PodID{Cluster: cluster.Name, Namespace: pod.Namespace, Name: pod.Name}])
			if pod.Stuck() {
				interest[id] = max(interest[id], stuck)
			}
		}
	}
	workloads = distinct(workloads)
	slices.SortStableFunc(workloads, func(a, b result.ObjectID) int { return cmp.Compare(interest[b], interest[a]) })
	return workloads, labelKeys
}

func routes(o *result.Observation) []route {
	var all []route
	claimed := map[result.ObjectID]bool{}
	for _, c := range claimsOf(o) {
		claimed[c.Object] = true
		r := route{Policy: c.policy.String(), Also: refs(c.AlsoMatched), How: c.how(), Message: c.Message, Object: c.name()}
		for _, held := range c.Copies {
			var pods []*result.Pod
			if cluster := o.Cluster(held.Cluster); cluster != nil {
				pods = ownedBy(podsOf(cluster), c.Object)
			}
			r.Members = append(r.Members, cell{
				join(": ", held.Cluster, cmp.Or(podStates(pods), share(c.Copies, held.Cluster))),
				cmp.Or(warnIf(slices.ContainsFunc(pods, (*result.Pod).Stuck)), good),
			})
		}
		all = append(all, r)
	}
	for _, p := range o.Propagations {
		if !claimed[p.Object] && workload.Is(p.Object) {
			all = append(all, route{Object: cell{Text: p.Object.String()}, Message: p.Message})
		}
	}
	return all
}

func zones(cluster *result.Cluster, lenses []result.ObjectID, labelKeys []string, hue map[result.ObjectID]int) []zonePicture {
	own := map[result.ObjectID][]*result.Pod{}
	for _, w := range workload.All(cluster) {
		own[w.ID] = w.Pods
	}
	fits := each(lenses, func(id result.ObjectID) nodeFits { return fitsOf(cluster.Nodes, own[id]) })
	keys := only(keysThatMatter(podsOf(cluster), labelKeys), func(key string) bool { return key != zoneLabel })
	held := map[string][]*result.Pod{}
	for _, pod := range podsOf(cluster) {
		if pod.State != result.Finished {
			held[pod.Node] = append(held[pod.Node], pod)
		}
	}
	draw := func(node result.Node) tile {
		t := tile{Names: []string{node.Name}, Taints: taintsOf(node), rank: unknown}
		labels := map[string]string{}
		for _, key := range keys {
			if value, found := node.Labels[key]; found {
				labels[key] = value
			}
		}
		t.Labels = pairs(labels)
		for _, g := range groupBy(held[node.Name], workload.Of) {
			t.Pods = append(t.Pods, chip{g.key.Name, len(g.items), hue[g.key]})
		}
		for i, s := range fits {
			placed, pending := s.forPlaced(node.Name), s.forPending(node.Name)
			if i == 0 {
				t.rank = min(placed.rank, pending.rank)
			}
			verdicts := []cell{placed.cell(), pending.cell()}
			if placed.text != "" && placed.text != pending.text {
				verdicts[1] = cell{wrapped("for the Pending: ", pending.text, ""), bad}
			}
			for _, c := range distinct(only(verdicts, func(c cell) bool { return c.Text != "" })) {
				at := slices.IndexFunc(t.Verdicts, func(v verdict) bool { return v.cell == c })
				if at < 0 {
					at, t.Verdicts = len(t.Verdicts), append(t.Verdicts, verdict{cell: c})
				}
				t.Verdicts[at].Lenses = append(t.Verdicts[at].Lenses, i)
			}
		}
		return t
	}
	nodes := slices.SortedFunc(slices.Values(cluster.Nodes), func(a, b result.Node) int {
		return cmp.Or(compareNames(a.Labels[zoneLabel], b.Labels[zoneLabel]), compareNames(a.Name, b.Name))
	})
	var all []zonePicture
	for _, zone := range groupBy(nodes, func(node result.Node) string { return node.Labels[zoneLabel] }) {
		tiles := each(zone.items, draw)
		inView := len(tiles)
		if len(nodes) > maxDrawn {
			tiles = foldTiles(tiles)
			inView = min(len(tiles), tilesInView)
		}
		for i := range tiles {
			tiles[i].Name = nodeNames(tiles[i].Names, whole.names)
		}
		all = append(all, zonePicture{zone.key, len(zone.items), tiles[:inView], tiles[inView:]})
	}
	return all
}

// foldTiles joins like tiles, and puts first those that came nearest to getting a Pod.
func foldTiles(tiles []tile) []tile {
	groups := groupBy(tiles, func(t tile) string { return fmt.Sprintf("%q%q%v%v", t.Labels, t.Taints, t.Pods, t.Verdicts) })
	folded := each(groups, func(g group[string, tile]) tile {
		t := g.items[0]
		t.Names = each(g.items, func(like tile) string { return like.Names[0] })
		return t
	})
	slices.SortStableFunc(folded, func(a, b tile) int { return cmp.Compare(a.rank, b.rank) })
	return folded
}
