package reports

import (
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// cellWidth is where the cells of a text table wrap, but for the last of each row.
const cellWidth = 44

var colors = map[tone]string{good: "32", bad: "31", warn: "33", faint: "2"}

// text lays blocks out for a fixed-width font.
type text struct {
	strings.Builder
	color bool
}

func plainText(blocks ...block) string {
	var t text
	t.blocks("", blocks)
	return t.String()
}

func (t *text) paint(s string, tn tone) string {
	if !t.color || tn == plain || s == "" {
		return s
	}
	return "\x1b[" + colors[tn] + "m" + s + "\x1b[0m"
}

// line writes text that has been made visible. A CI runner obeys a line of its log that starts
// with :: or holds ##[, so those are broken up.
func (t *text) line(s string) {
	if rest := strings.TrimLeftFunc(s, unicode.IsSpace); strings.HasPrefix(rest, "::") {
		s = s[:len(s)-len(rest)] + `\` + rest
	}
	t.WriteString(strings.TrimRight(strings.ReplaceAll(s, "##[", `##\[`), " "))
	t.WriteByte('\n')
}

func (t *text) blocks(indent string, blocks []block) {
	for i := range blocks {
		t.block(indent, &blocks[i])
	}
}

// spaced puts an empty line between blocks.
func (t *text) spaced(blocks []block) {
	for i := range blocks {
		if t.Len() > 1 {
			t.line("")
		}
		t.block("", &blocks[i])
	}
}

func (t *text) block(indent string, b *block) {
	if title := join(": ", b.Source.String(), b.Title); title != "" {
		for _, line := range visibleLines(title) {
			t.line(indent + t.paint(line, b.Tone))
		}
		indent += "  "
	}
	t.facts(indent, b.Facts)
	if b.Table != nil {
		t.table(indent, b.Table)
	}
	for _, entry := range b.Log {
		for _, line := range visibleLines(entry) {
			t.line(indent + t.paint("| ", faint) + line)
		}
	}
	t.blocks(indent, b.Children)
}

func (t *text) facts(indent string, facts []fact) {
	widest := 0
	for _, f := range facts {
		widest = max(widest, runewidth.StringWidth(visible(f.Label)))
	}
	for _, f := range facts {
		label := visible(f.Label) + ":"
		for _, line := range visibleLines(f.Value) {
			t.line(indent + label + padding(label, widest+2) + t.paint(line, f.Tone))
			label = ""
		}
	}
}

func (t *text) table(indent string, tb *table) {
	rows := append([][]cell{each(tb.Head, func(head string) cell { return cell{head, faint} })}, tb.Rows...)
	widths := make([]int, len(tb.Head))
	lines := make([][][]string, len(rows))
	for r, row := range rows {
		for c, entry := range row {
			cellLines := visibleLines(entry.Text)
			if c < len(row)-1 {
				cellLines = wrap(cellLines)
			}
			for _, line := range cellLines {
				widths[c] = max(widths[c], min(runewidth.StringWidth(line), 2*cellWidth))
			}
			lines[r] = append(lines[r], cellLines)
		}
	}
	for r, row := range rows {
		for depth, more := 0, true; more; depth++ {
			more = false
			out := indent
			for c, cellLines := range lines[r] {
				part := ""
				if depth < len(cellLines) {
					part = cellLines[depth]
				}
				more = more || depth+1 < len(cellLines)
				out += t.paint(part, row[c].Tone) + padding(part, widths[c]) + "  "
			}
			t.line(out)
		}
	}
	if tb.Omitted != "" {
		t.line(indent + t.paint(visible(tb.Omitted), faint))
	}
}

// wrap breaks lines between words.
func wrap(lines []string) []string {
	var out []string
	for _, line := range lines {
		words := strings.Split(line, " ")
		current := words[0]
		for _, word := range words[1:] {
			if runewidth.StringWidth(current)+1+runewidth.StringWidth(word) > cellWidth {
				out = append(out, current)
				current = word
			} else {
				current += " " + word
			}
		}
		out = append(out, current)
	}
	return out
}

func padding(s string, to int) string {
	return strings.Repeat(" ", max(0, to-runewidth.StringWidth(s)))
}

// clip cuts s to at most limit columns.
func clip(s string, limit int) string { return runewidth.Truncate(s, limit, "...") }
