package matchers

import (
	"errors"

	"github.com/landfall/landfall/harness/scenario"
)

// Exactly is the count n.
func Exactly(n int) scenario.Count { return Between(n, n) }

// AtLeast is any count from n up.
func AtLeast(n int) scenario.Count { return scenario.Count{Min: &n} }

// AtMost is any count up to n.
func AtMost(n int) scenario.Count { return scenario.Count{Max: &n} }

// Between is any count from least to most.
func Between(least, most int) scenario.Count { return scenario.Count{Min: &least, Max: &most} }

func (m *matcher) setCounts(name string, field *map[string]scenario.Count, counts map[string]int) {
	if *field != nil {
		m.note(errors.New(name + " is given twice"))
	}
	*field = make(map[string]scenario.Count, len(counts))
	for key, n := range counts {
		(*field)[key] = Exactly(n)
	}
}

// Bound limits a spread.
type Bound func(*scenario.Spread)

// MaxPerDomain is the most that any one domain holds.
func MaxPerDomain(n int) Bound { return func(s *scenario.Spread) { s.MaxPerDomain = &n } }

// MaxSkew is the most by which the fullest domain exceeds the emptiest.
func MaxSkew(n int) Bound { return func(s *scenario.Spread) { s.MaxSkew = &n } }

// Domains is how many domains hold any.
func Domains(count scenario.Count) Bound { return func(s *scenario.Spread) { s.Domains = &count } }

func spreadOf(by string, bounds []Bound) *scenario.Spread {
	spread := &scenario.Spread{By: by}
	for _, bound := range bounds {
		bound(spread)
	}
	return spread
}
