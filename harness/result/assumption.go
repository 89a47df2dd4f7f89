package result

import "slices"

// Assumption is one entry of a topology's assume, and the objects that it made up or changed.
type Assumption struct {
	Name    string     `json:"name"`
	Objects []ObjectID `json:"objects,omitempty"`
}

// MergeAssumed adds to one list of assumptions what only the other has.
func MergeAssumed(into, other []Assumption) []Assumption {
	for _, assumption := range other {
		at := slices.IndexFunc(into, func(known Assumption) bool { return known.Name == assumption.Name })
		if at < 0 {
			at, into = len(into), append(into, Assumption{Name: assumption.Name})
		}
		for _, object := range assumption.Objects {
			if !slices.Contains(into[at].Objects, object) {
				into[at].Objects = append(into[at].Objects, object)
			}
		}
	}
	return into
}
