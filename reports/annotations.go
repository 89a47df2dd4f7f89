package reports

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

var (
	commandData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// Annotations writes GitHub Actions workflow commands that mark each failure, change, surviving
// mutant and warning at its line. GitHub shows only the first few of each level, so the worst
// come first.
func Annotations(w io.Writer, run *result.Run) error {
	var lines []string
	var visit func(prefix string, blocks []block)
	visit = func(prefix string, blocks []block) {
		for _, b := range blocks {
			for _, m := range b.marks {
				lines = append(lines, command(m, join(": ", prefix, m.title), cmp.Or(m.text, plainText(b))))
			}
			visit(prefix, b.Children)
		}
	}
	v := viewOf(run)
	for _, s := range v.Scenarios {
		visit(s.Title, mainOf(s.Blocks))
	}
	if run.Interrupted || run.Coverage != nil && run.Coverage.BelowThreshold() {
		lines = append(lines, command(mark{level: "error"}, "Landfall", v.Summary))
	}
	for _, s := range v.Sections {
		visit("", mainOf(s.Blocks))
	}
	_, err := io.WriteString(w, strings.Join(distinct(lines), ""))
	return err
}

func command(m mark, title, text string) string {
	line := ""
	if m.at.Line > 0 {
		line = "line=" + strconv.Itoa(m.at.Line)
	}
	file := wrapped("file=", commandProperty.Replace(visible(inWorkspace(m.at.File))), "")
	properties := join(",", file, line, "title="+commandProperty.Replace(visible(title)))
	return "::" + m.level + " " + properties + "::" + commandData.Replace(visibleText(text)) + "\n"
}

// inWorkspace gives a path from the root of the checkout, which is where GitHub looks for it
// whatever the working directory of the job's step.
func inWorkspace(file string) string {
	root := os.Getenv("GITHUB_WORKSPACE")
	absolute, err := filepath.Abs(file)
	if file == "" || root == "" || err != nil {
		return file
	}
	if relative, err := filepath.Rel(root, absolute); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return file
}
