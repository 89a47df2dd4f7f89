package reports

// group is the items that share a key.
type group[K comparable, T any] struct {
	key   K
	items []T
}

// groupBy keeps the order in which keys first appear.
func groupBy[K comparable, T any](items []T, key func(T) K) []group[K, T] {
	var groups []group[K, T]
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, seen := index[k]
		if !seen {
			i = len(groups)
			index[k] = i
			groups = append(groups, group[K, T]{key: k})
		}
		groups[i].items = append(groups[i].items, item)
	}
	return groups
}

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func only[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func distinct[T comparable](items []T) []T {
	return each(groupBy(items, func(item T) T { return item }), func(g group[T, T]) T { return g.key })
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}
