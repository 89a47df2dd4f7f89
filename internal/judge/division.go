package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/scenario"
)

// role tells an expectation's own Pods from those that it compares them with.
type role int

const (
	own role = iota
	other
)

// tally is a number of Pods in each role.
type tally [2]int

// outside is the cell of the nodes that are not in the set, or that lack the label.
const outside = 0

// claim is what a placement field says of the numbers of Pods in the cells of a division.
type claim struct {
	cellHolds func(cell int, n tally) bool
	domains   *scenario.Count
	maxSkew   *int
}

// division is a partition of nodes into cells, the Pods in each, and a claim about them. Every
// placement field is one.
type division struct {
	claim
	names  []string
	cells  map[string]int
	counts []tally
	// cellOf has the cell of each node.
	cellOf []int
	// occupied is how many domains hold a Pod, and ranked has the domains from the emptiest to the
	// fullest. Both are set by holds.
	occupied int
	ranked   []int
}

func newDivision(c claim, outsideName string) *division {
	return &division{claim: c, names: []string{outsideName}, cells: map[string]int{}, counts: make([]tally, 1)}
}

// cell finds or adds the cell of this name.
func (d *division) cell(name string) int {
	if d.cells[name] == outside {
		d.cells[name] = len(d.names)
		d.names, d.counts = append(d.names, name), append(d.counts, tally{})
	}
	return d.cells[name]
}

// fill puts each node in the cell that domain names, or outside, and counts the Pods.
func (d *division) fill(s *scope, pods []pod, domain func(i int, n node) (string, bool)) *division {
	d.cellOf = make([]int, len(s.nodes))
	for i, n := range s.nodes {
		if name, ok := domain(i, n); ok {
			d.cellOf[i] = d.cell(name)
		}
	}
	for _, p := range pods {
		d.counts[d.cellOf[p.at]][p.role]++
	}
	return d
}

func (d *division) holds() bool {
	holds := true
	d.occupied, d.ranked = 0, nil
	for cell, n := range d.counts {
		holds = holds && d.cellHolds(cell, n)
		if cell != outside {
			d.occupied += min(n[own], 1)
			d.ranked = append(d.ranked, cell)
		}
	}
	slices.SortFunc(d.ranked, func(a, b int) int { return cmp.Compare(d.counts[a][own], d.counts[b][own]) })
	return holds && d.allowsDomains(d.occupied) && d.allowsSkew(d.skew())
}

func (c claim) allowsDomains(n int) bool { return c.domains == nil || within(*c.domains, n) }
func (c claim) allowsSkew(n int) bool    { return c.maxSkew == nil || n <= *c.maxSkew }

func (d *division) skew() int {
	if len(d.ranked) == 0 {
		return 0
	}
	return d.counts[d.ranked[len(d.ranked)-1]][own] - d.counts[d.ranked[0]][own]
}

// summary lists the cells that hold a Pod, the fullest first.
func (d *division) summary() string {
	cells := make([]int, 0, len(d.counts))
	for cell, n := range d.counts {
		if n[own] > 0 {
			cells = append(cells, cell)
		}
	}
	slices.SortStableFunc(cells, func(a, b int) int { return cmp.Compare(d.counts[b][own], d.counts[a][own]) })
	parts := make([]string, len(cells))
	for i, cell := range cells {
		parts[i] = fmt.Sprintf("%s: %d", d.names[cell], d.counts[cell][own])
	}
	return list(parts)
}

func (d *division) spreadSummary() string {
	return fmt.Sprintf("%s (%d of %d domains, skew %d)", d.summary(), d.occupied, len(d.ranked), d.skew())
}

func noLabel(by string) string { return "without " + by }

func spreadClaim(spread *scenario.Spread) claim {
	return claim{domains: spread.Domains, maxSkew: spread.MaxSkew, cellHolds: func(cell int, n tally) bool {
		if cell == outside {
			return n[own] == 0
		}
		return spread.MaxPerDomain == nil || n[own] <= *spread.MaxPerDomain
	}}
}

func spreadText(spread *scenario.Spread) string {
	parts := []string{"by " + spread.By}
	if spread.MaxPerDomain != nil {
		parts = append(parts, fmt.Sprintf("at most %d in a domain", *spread.MaxPerDomain))
	}
	if spread.MaxSkew != nil {
		parts = append(parts, fmt.Sprintf("a skew of at most %d", *spread.MaxSkew))
	}
	if spread.Domains != nil {
		parts = append(parts, "domains: "+countText(*spread.Domains))
	}
	return strings.Join(parts, ", ")
}
