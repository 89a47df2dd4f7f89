package reports

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/landfall/landfall/harness/result"
)

const awkward = "<img src=x> </details></b> ]]> \"'&amp; [a](http://example.com) www.example.com @someone #12 *b* _c_ ~~d~~ | \\| `e` ``` " +
	"\x1b[2J\x00\r\u009b\u202e\uffff\xff 100% ##[error]x\n::error::x\n```\n# f\\"

// everywhere appends text to every free string of a run, so that names still match each other.
func everywhere(text string) *result.Run {
	run := mixedRun()
	run.Scenarios = append(run.Scenarios, matrixRun().Scenarios...)
	run.Scenarios = slices.Concat(run.Scenarios, warningRun().Scenarios, explainedRun().Scenarios)
	run.Diff, run.Coverage = diffRun().Diff, coverageRun().Coverage
	var copied result.Run
	data, _ := json.Marshal(run)
	_ = json.Unmarshal(data, &copied)
	var visit func(v reflect.Value)
	visit = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.String:
			if v.Type() == reflect.TypeFor[string]() {
				v.SetString(v.String() + text)
			}
		case reflect.Pointer:
			visit(v.Elem())
		case reflect.Slice:
			for i := range v.Len() {
				visit(v.Index(i))
			}
		case reflect.Struct:
			for i := range v.NumField() {
				if v.Field(i).CanSet() {
					visit(v.Field(i))
				}
			}
		case reflect.Map:
			if labels, ok := v.Interface().(map[string]string); ok && labels != nil {
				changed := map[string]string{}
				for key, value := range labels {
					changed[key+text] = value + text
				}
				v.Set(reflect.ValueOf(changed))
			}
		}
	}
	visit(reflect.ValueOf(&copied))
	return &copied
}

func explainAll(w io.Writer, run *result.Run) error {
	for _, s := range run.Scenarios {
		for _, step := range s.Steps {
			if err := Explain(w, step.Observation); err != nil {
				return err
			}
		}
	}
	return nil
}

func TestNoReportHasAControlCharacter(t *testing.T) {
	run := everywhere(awkward)
	for _, write := range []format{live(TerminalOptions{Verbose: true}), explainAll, writeJUnit, writeMarkdown, writeHTML, Annotations} {
		got := render(t, write, run)
		contains(t, got, `\x1b[2J`, `\u202e`)
		if i := strings.IndexFunc(got, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }); i >= 0 {
			t.Errorf("control character in %q", got[max(0, i-80):i+1])
		}
		if !utf8.ValidString(got) {
			t.Error("not UTF-8")
		}
	}
}

func TestUsersTextIsNoWorkflowCommand(t *testing.T) {
	run := everywhere(awkward)
	for line := range strings.Lines(render(t, live(TerminalOptions{Verbose: true}), run)) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
			t.Fatalf("a runner would obey %q", line)
		}
	}
	for line := range strings.Lines(render(t, Annotations, run)) {
		command, _, _ := strings.Cut(strings.TrimPrefix(line, "::"), "::")
		level, properties, _ := strings.Cut(command, " ")
		if !slices.Contains([]string{"error", "warning", "notice"}, level) || strings.Count(properties, ",") > 2 ||
			!strings.Contains(properties, "title=") || strings.Contains(line, "100% ") {
			t.Fatalf("malformed: %q", line)
		}
	}
}

func TestJUnitStaysWellFormed(t *testing.T) {
	run := everywhere(awkward)
	var report junitReport
	must(t, xml.Unmarshal([]byte(render(t, writeJUnit, run)), &report))
	if got, want := report.Suites[0].Cases[0].Name, visible(run.Scenarios[0].Name); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	contains(t, report.Suites[0].Cases[1].Failure.Text, "<img src=x> </details></b> ]]>")
}

// markup gives the kinds of element and attribute in a page, and its text outside code.
func markup(t testing.TB, page string) (kinds []string, prose string) {
	root, err := html.Parse(strings.NewReader(page))
	must(t, err)
	var b strings.Builder
	for n := range root.Descendants() {
		switch {
		case n.Type == html.ElementNode:
			kinds = append(kinds, n.Data)
			kinds = append(kinds, each(n.Attr, func(a html.Attribute) string { return n.Data + " " + a.Key })...)
		case n.Type == html.TextNode && n.Parent.Data != "code":
			b.WriteString(n.Data)
		}
	}
	return slices.Sorted(slices.Values(distinct(kinds))), b.String()
}

func asGitHubWould(t testing.TB, source string) string {
	var page bytes.Buffer
	must(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe())).Convert([]byte(source), &page))
	return page.String()
}

func TestUsersTextAddsNoMarkup(t *testing.T) {
	// Markdown goes in parts, so that nothing is cut for length.
	fromMarkdown := func(run *result.Run) string {
		parts := []*result.Run{{Diff: run.Diff}, {Coverage: run.Coverage}}
		for scenarios := range slices.Chunk(run.Scenarios, 1) {
			parts = append(parts, runOf(scenarios...))
		}
		parts = append(parts, runOf(run.Scenarios[len(mixedRun().Scenarios):][:len(matrixRun().Scenarios)]...))
		return strings.Join(each(parts, func(part *result.Run) string { return asGitHubWould(t, render(t, writeMarkdown, part)) }), "")
	}
	fromHTML := func(run *result.Run) string { return render(t, writeHTML, run) }
	for _, page := range []func(*result.Run) string{fromMarkdown, fromHTML} {
		allowed, _ := markup(t, page(everywhere("x\ny")))
		kinds, _ := markup(t, page(everywhere(awkward)))
		if extra := only(kinds, func(kind string) bool { return !slices.Contains(allowed, kind) }); len(extra) > 0 {
			t.Errorf("users' text made %q", extra)
		}
	}
	if _, prose := markup(t, fromMarkdown(everywhere(awkward))); strings.ContainsAny(prose, "@#") {
		t.Error("GitHub would link a mention or an issue")
	}
}

func FuzzMarkdownCell(f *testing.F) {
	for _, seed := range append(strings.Fields(awkward), awkward, "a ` b", "![x](y)") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 300 {
			return
		}
		m := &markdown{rows: 1}
		m.table(&table{Head: []string{"a", "b"}, Rows: [][]cell{{{Text: text}, {Text: "end"}}}})
		root, err := html.Parse(strings.NewReader(asGitHubWould(t, m.String())))
		must(t, err)
		var got strings.Builder
		for n := range root.Descendants() {
			if n.Type == html.TextNode {
				got.WriteString(n.Data)
			}
		}
		if want := squeeze("ab" + visibleText(text) + "end"); squeeze(got.String()) != want {
			t.Errorf("%q reads as %q", m.String(), got.String())
		}
	})
}
