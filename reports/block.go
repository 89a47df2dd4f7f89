// Package reports renders a [result.Run] for a terminal, and as JSON, JUnit, Markdown, HTML and
// GitHub annotations.
//
// Each explanation is worked out once, as a tree of blocks that holds users' text as it came.
// A format only lays blocks out, and escapes the text as it does so.
package reports

import (
	"slices"

	"github.com/landfall/landfall/harness/result"
)

// tone is how a piece of text should strike the reader. The values are also CSS classes.
type tone string

const (
	plain tone = ""
	good  tone = "good"
	bad   tone = "bad"
	warn  tone = "warn"
	faint tone = "faint"
)

// block is one part of an explanation. Every field may be empty; they are shown in this order.
type block struct {
	Source   result.Position
	Title    string
	Tone     tone
	Facts    []fact
	Table    *table
	Log      []string
	Children []block
}

type fact struct {
	Label, Value string
	Tone         tone
}

type table struct {
	Head []string
	Rows [][]cell
	// Omitted says what was left out.
	Omitted string
}

type cell struct {
	Text string
	Tone tone
}

// fact adds a fact, unless it has no value.
func (b *block) fact(label, value string, t tone) {
	if value != "" {
		b.Facts = append(b.Facts, fact{label, value, t})
	}
}

func (t *table) add(cells ...cell) { t.Rows = append(t.Rows, cells) }

// compact drops the columns that are empty in every row. It returns nil if there are no rows.
func (t *table) compact() *table {
	if len(t.Rows) == 0 {
		return nil
	}
	for column := len(t.Head) - 1; column >= 0; column-- {
		if slices.ContainsFunc(t.Rows, func(row []cell) bool { return row[column].Text != "" }) {
			continue
		}
		t.Head = slices.Delete(t.Head, column, column+1)
		for i := range t.Rows {
			t.Rows[i] = slices.Delete(t.Rows[i], column, column+1)
		}
	}
	return t
}

// titled wraps a table in a block, or gives nothing if it has no rows.
func (t *table) titled(title string, titleTone tone) []block {
	if t.compact() == nil {
		return nil
	}
	return []block{{Title: title, Tone: titleTone, Table: t}}
}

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
