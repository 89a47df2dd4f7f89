// Package reports renders a [result.Run] for a terminal, and as JSON, JUnit, Markdown, HTML and
// GitHub annotations.
//
// One view of a run decides what is said, as a tree of blocks that holds users' text as it came.
// A format only lays the view out, and escapes the text as it does so.
package reports

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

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

// block is one part of an explanation. Every field may be empty; the first are shown in this order.
type block struct {
	Source   result.Position
	Title    string
	Tone     tone
	Facts    []fact
	Table    *table
	Log      []string
	Children []block

	// Detail is for a reader who asks for more. Folded starts closed where a format can fold, and Open does not.
	Detail, Folded, Open bool
	// Drawn is a step whose clusters a format may draw.
	Drawn *result.Step
	marks []mark
	// cause is equal for blocks that say the same of different subjects.
	cause, subject string
}

// mark asks for an annotation on a line. With no text of its own it has that of its block.
type mark struct {
	level       string
	at          result.Position
	title, text string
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

func (b block) marked(level string, at result.Position, title string) block {
	b.marks = []mark{{level: level, at: at, title: title}}
	return b
}

func texts(values ...string) []cell {
	return each(values, func(value string) cell { return cell{Text: value} })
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
func (t *table) titled(title string, titleTone tone, marks ...mark) []block {
	if t.compact() == nil {
		return nil
	}
	return []block{{Title: title, Tone: titleTone, Table: t, marks: marks}}
}

// outline separates what every reader sees from the details. A block that holds both is in both.
func outline(blocks []block) (main, details []block) {
	for _, b := range blocks {
		if b.Detail {
			details = append(details, b)
			continue
		}
		var below []block
		b.Children, below = outline(b.Children)
		main = append(main, b)
		if len(below) > 0 {
			details = append(details, block{Source: b.Source, Title: b.Title, Children: below})
		}
	}
	return main, details
}

func mainOf(blocks []block) []block {
	main, _ := outline(blocks)
	return main
}

// detail puts blocks under a title as a detail, or gives nothing if there are none.
func detail(title string, blocks ...block) []block {
	if len(blocks) == 0 {
		return nil
	}
	return []block{{Title: title, Detail: true, Folded: title != "", Children: blocks}}
}

// ownName matches the part of a refusal that only says which object was refused.
var ownName = regexp.MustCompile(`^\S+ "[^"]*" is |resource \S+ was blocked`)

// once reports each cause once: the first block that has it counts the others, and holds them as a detail.
func once(blocks []block) []block {
	alone := 0
	groups := groupBy(blocks, func(b block) string {
		if b.cause != "" {
			return b.cause
		}
		alone++
		return strconv.Itoa(alone)
	})
	return each(groups, func(g group[string, block]) block {
		b, rest := g.items[0], g.items[1:]
		if len(rest) > 0 {
			names := each(rest, func(other block) string { return other.subject + wrapped(" (", other.Source.String(), ")") })
			b.fact("same cause", fmt.Sprintf("%d more: %s", len(rest), some(distinct(names), brief.names)), plain)
			b.Children = append(b.Children, detail(fmt.Sprintf("The other %d", len(rest)), rest...)...)
		}
		return b
	})
}
