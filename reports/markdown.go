package reports

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

const (
	// markdownLimit is in bytes, and leaves room under GitHub's 65,536 characters for a comment.
	markdownLimit = 64000
	// sectionReserve is kept for each later section, so that failures do not crowd out the rest.
	sectionReserve = 3000
	// valueLimit is the most columns of one value.
	valueLimit = 2000
)

// part is a heading and the blocks under it, each of which is shown or left out.
type part struct {
	title  string
	folded bool
	blocks []block
}

func markdownParts(v view) []part {
	failures, warnings := part{title: "Failures"}, part{title: "Warnings"}
	explained, details := part{}, part{title: "Details", folded: true}
	passed := &table{Head: []string{"Scenario", "Outcomes", "Time"}}
	for _, s := range v.Scenarios {
		main, rest := outline(s.Blocks)
		titled := block{Title: s.Title + ": " + s.Word, Children: main}
		switch {
		case s.Explained:
			explained.blocks, details.blocks = append(explained.blocks, main...), append(details.blocks, rest...)
			continue
		case s.Tone == bad:
			failures.blocks = append(failures.blocks, titled)
		case len(main) > 0:
			warnings.blocks = append(warnings.blocks, titled)
		}
		if s.Status == result.Passed {
			passed.add(texts(s.Title, s.Outcomes, s.Time)...)
		}
		details.blocks = append(details.blocks, detail(s.Title, rest...)...)
	}
	parts := []part{{blocks: v.Index}, explained, failures, warnings}
	for _, s := range v.Sections {
		main, rest := outline(s.Blocks)
		parts, details.blocks = append(parts, part{title: s.Title, blocks: main}), append(details.blocks, rest...)
	}
	parts = append(parts, part{title: "Passed", folded: true, blocks: passed.titled("", plain)}, details)
	return only(parts, func(p part) bool { return len(p.blocks) > 0 })
}

func writeMarkdown(w io.Writer, run *result.Run) error {
	var out strings.Builder
	v := viewOf(run)
	fmt.Fprintf(&out, "## %s Landfall: %s\n\n", emoji[v.Tone], v.Summary)
	out.WriteString(wrapped("On ", inline(v.Versions), ".\n\n"))
	var cut []string
	sections := markdownParts(v)
	for i, s := range sections {
		room := markdownLimit - out.Len() - sectionReserve*(len(sections)-1-i)
		if i == 0 && len(v.Index) > 0 {
			room = min(room, markdownLimit/4)
		}
		body, missing := fit(s.blocks, room)
		if missing > 0 {
			cut = append(cut, fmt.Sprintf("%d under %s", missing, cmp.Or(s.title, "the title")))
		}
		switch {
		case body == "":
		case s.folded:
			fmt.Fprintf(&out, "<details><summary>%s</summary>\n\n%s</details>\n\n", s.title, body)
		default:
			out.WriteString(wrapped("### ", s.title, "\n\n") + body)
		}
	}
	out.WriteString(wrapped("> Left out to fit a comment: ", strings.Join(cut, ", "), ". The HTML and JSON reports have everything.\n"))
	_, err := io.WriteString(w, strings.TrimRight(out.String(), "\n")+"\n")
	return err
}

// fit lays out parts in order while there is room, shortening the lists of one that is too long.
func fit(parts []block, room int) (body string, missing int) {
	var out strings.Builder
	for i := range parts {
		var m *markdown
		for rows := 1024; m == nil || (m.Len() > room-out.Len() && rows >= 4); rows /= 2 {
			m = &markdown{rows: rows}
			m.block(&parts[i], 0)
		}
		if m.Len() > room-out.Len() {
			return out.String(), len(parts) - i
		}
		out.WriteString(m.String())
	}
	return out.String(), 0
}

// markdown lays blocks out as GitHub-flavored Markdown.
type markdown struct {
	strings.Builder
	// rows is the most entries of any one list or table.
	rows int
}

var emoji = map[tone]string{good: "✅", bad: "❌", warn: "⚠️"}

func (m *markdown) block(b *block, depth int) {
	title := inline(join(": ", b.Source.String(), b.Title))
	switch {
	case len(b.Facts)+len(b.Log)+len(b.Children) == 0 && b.Table == nil:
		// The tag keeps a line of users' text from starting a list or a heading.
		m.WriteString(wrapped("<span>", title, "</span>\n\n"))
	case depth == 0:
		m.WriteString(wrapped("#### ", title, "\n\n"))
	default:
		m.WriteString(wrapped("<b>", title, "</b>\n\n"))
	}
	for _, f := range b.Facts[:min(m.rows, len(b.Facts))] {
		_, _ = fmt.Fprintf(m, "- %s: %s\n", f.Label, inline(f.Value))
	}
	if len(b.Facts) > 0 {
		m.WriteString("\n")
	}
	m.cut(len(b.Facts), "line")
	if b.Table != nil {
		m.table(b.Table)
	}
	if len(b.Log) > 0 {
		m.cut(len(b.Log), "earlier line")
		last := b.Log[max(0, len(b.Log)-m.rows):]
		log := strings.Join(each(last, func(line string) string { return clip(visibleText(line), valueLimit) }), "\n")
		fence := "``" + backticks(log)
		_, _ = fmt.Fprintf(m, "%stext\n%s\n%s\n\n", fence, log, fence)
	}
	for i := range min(m.rows, len(b.Children)) {
		m.block(&b.Children[i], depth+1)
	}
	m.cut(len(b.Children), "part")
}

func (m *markdown) cut(total int, noun string) {
	if total > m.rows {
		_, _ = fmt.Fprintf(m, "_%s left out to fit a comment._\n\n", count(total-m.rows, noun))
	}
}

func (m *markdown) table(t *table) {
	row := func(cells []string) {
		m.WriteString("| " + strings.Join(each(cells, func(c string) string { return strings.ReplaceAll(c, "|", `\|`) }), " | ") + " |\n")
	}
	row(each(t.Head, inline))
	row(slices.Repeat([]string{"---"}, len(t.Head)))
	for _, cells := range t.Rows[:min(m.rows, len(t.Rows))] {
		row(each(cells, func(c cell) string {
			if c.Text == "" {
				return ""
			}
			return join(" ", emoji[c.Tone], inline(c.Text))
		}))
	}
	m.WriteString("\n" + wrapped("_", t.Omitted, "_\n\n"))
	m.cut(len(t.Rows), "row")
}

// active matches what Markdown or GitHub could make something of: markup, a link, a mention, an
// issue number, an emoji or a formula.
var active = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~@#$]|://|(?i)www\\.|gh-\\d|:[\\w+-]+:|mailto:|xmpp:")

// inline writes text that stays text. An escape does not stop a mention or a link, and only a
// code span does, so every run of words that has anything active in it goes in one.
func inline(s string) string {
	lines := visibleLines(clip(s, valueLimit))
	for i, line := range lines {
		var parts []string
		for words := strings.Fields(line); len(words) > 0; {
			n := slices.IndexFunc(words, func(word string) bool { return !active.MatchString(word) })
			if n == 0 {
				parts, words = append(parts, words[0]), words[1:]
				continue
			}
			n = cmp.Or(max(n, 0), len(words))
			parts, words = append(parts, codeSpan(strings.Join(words[:n], " "))), words[n:]
		}
		lines[i] = strings.Join(parts, " ")
	}
	return strings.Join(lines, "<br>")
}

func codeSpan(s string) string {
	ticks := backticks(s)
	if len(ticks) > 1 || strings.HasSuffix(s, `\`) {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// backticks is a run of them longer than any in s.
func backticks(s string) string {
	longest := 0
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return strings.Repeat("`", longest+1)
}
