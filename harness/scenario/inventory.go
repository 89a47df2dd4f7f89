package scenario

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// inventory is the nodes of one cluster, or the members of a fleet, with every set of labels that
// any of them has in the course of a scenario.
type inventory struct {
	// what is "node" or "member", and where names the cluster, if that needs saying.
	what, where string
	// ever has the latest labels of all that ever exist, and gone those that were removed since.
	ever   map[string]labels.Set
	gone   map[string]bool
	states []labels.Set
}

func newInventory(what, where string) *inventory {
	return &inventory{what: what, where: where, ever: map[string]labels.Set{}, gone: map[string]bool{}}
}

func (i *inventory) has(name string) bool {
	_, ok := i.ever[name]
	return ok && !i.gone[name]
}

func (i *inventory) add(name string, set labels.Set) {
	delete(i.gone, name)
	i.ever[name], i.states = set, append(i.states, set)
}

func (i *inventory) relabel(name string, set labels.Set, remove []string) {
	var current labels.Set
	if i.has(name) {
		current = i.ever[name]
	}
	next := labels.Merge(current, set)
	for _, key := range remove {
		delete(next, key)
	}
	i.add(name, next)
}

func (i *inventory) include(other *inventory) {
	maps.Copy(i.ever, other.ever)
	i.states = append(i.states, other.states...)
}

// checkEver refuses a name that nothing has at any point.
func (i *inventory) checkEver(name string) error {
	if _, ok := i.ever[name]; ok {
		return nil
	}
	return fmt.Errorf("no %s%s is named %q%s", i.what, i.where, name, suggest(name, slices.Collect(maps.Keys(i.ever))))
}

// checkNow refuses a name that nothing has after the steps so far.
func (i *inventory) checkNow(name string) error {
	if i.gone[name] {
		return fmt.Errorf("%s %q%s has been removed", i.what, name, i.where)
	}
	return i.checkEver(name)
}

func (i *inventory) checkKey(key string) error {
	if slices.ContainsFunc(i.states, func(set labels.Set) bool { return set.Has(key) }) {
		return nil
	}
	keys := map[string]bool{}
	for _, set := range i.states {
		for known := range set {
			keys[known] = true
		}
	}
	return fmt.Errorf("no %s%s has the label %q%s", i.what, i.where, key, suggest(key, slices.Collect(maps.Keys(keys))))
}

func (i *inventory) checkValue(key, value string) error {
	var values []string
	for _, set := range i.states {
		if known, ok := set[key]; ok && known == value {
			return nil
		} else if ok {
			values = append(values, known)
		}
	}
	return fmt.Errorf("no %s%s has the label %s=%s%s", i.what, i.where, key, value, suggest(value, values))
}

// checkSelector refuses a key or a value that nothing has, even under != or notin, and a selector
// that never selects anything.
func (i *inventory) checkSelector(selector labels.Selector) []error {
	if selector.Empty() {
		return []error{errEmptySelector}
	}
	var errs []error
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		key, operator := requirement.Key(), requirement.Operator()
		if err := i.checkKey(key); err != nil {
			if _, isName := i.ever[key]; isName {
				err = fmt.Errorf("%q is read as a label selector; write [%s] for the %s of that name", key, key, i.what)
			}
			errs = append(errs, err)
			continue
		}
		for _, value := range requirement.ValuesUnsorted() {
			if err := i.checkValue(key, value); err != nil && operator != selection.GreaterThan && operator != selection.LessThan {
				errs = append(errs, err)
			}
		}
	}
	if errs == nil && !slices.ContainsFunc(i.states, func(set labels.Set) bool { return selector.Matches(set) }) {
		errs = append(errs, fmt.Errorf("no %s%s matches the selector %q", i.what, i.where, selector))
	}
	return errs
}
