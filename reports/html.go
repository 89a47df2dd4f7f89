package reports

import (
	"crypto/sha256"
	_ "embed" // The page's template, style and script are built in.
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/landfall/landfall/harness/result"
)

var (
	//go:embed page/report.html
	pageMarkup string
	//go:embed page/report.css
	pageStyle string
	//go:embed page/report.js
	pageScript string
)

// pageTemplate is parsed on first use, so that a run with no HTML report pays nothing for it.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("report").Funcs(template.FuncMap{
		"text":  visibleText,
		"count": count,
		"words": func(words []string) string { return visible(strings.Join(words, " ")) },
	}).Parse(pageMarkup))
})

// openAtFirst is how many failures are unfolded when the page opens.
const openAtFirst = 5

type page struct {
	Summary, About string
	Tone           tone
	Filters        []filter
	Troubled, Rest []scenarioView
	Panels         []panel
	Policy         string
	Style          template.CSS
	Script         template.JS
}

type filter struct {
	statusStyle
	Count int
}

type panel struct {
	Title string
	// Meter is drawn as a bar.
	Meter          *result.Coverage
	Blocks, Folded []block
}

type scenarioView struct {
	statusStyle
	ID, Title, Headline, Description, About, Time string
	Open                                          bool
	Problem, Notes, Radius                        []block
	Steps                                         []stepView
}

type stepView struct {
	Title, Tally           string
	Tone                   tone
	Open                   bool
	Failed, Evidence, Held []block
	Picture                *picture
}

func writeHTML(w io.Writer, run *result.Run) error {
	digest := func(s string) string {
		sum := sha256.Sum256([]byte(s))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	versions := matrix(run)
	p := page{
		Summary: summary(run),
		About: join(" · ", versionsOf(run), run.Started.UTC().Format("2006-01-02 15:04 UTC"),
			wrapped("Landfall ", run.Landfall, "")),
		Tone: runTone(run),
		Panels: only([]panel{
			{Title: "Changes", Blocks: diffBlocks(run.Diff, changedWorkload.sideBySide)},
			{Title: "Coverage", Meter: run.Coverage, Blocks: coverageGaps(run.Coverage), Folded: coverageDetail(run.Coverage)},
			{Title: "Versions", Blocks: versions},
			{Title: "Notes", Blocks: each(runNotes(run), note.block)},
		}, func(p panel) bool { return len(p.Blocks) > 0 || p.Meter != nil }),
		// The page can fetch nothing, and run no script but its own.
		Policy: "default-src 'none'; style-src " + digest(pageStyle) + "; script-src " + digest(pageScript),
		Style:  template.CSS(pageStyle),
		Script: template.JS(pageScript),
	}
	all := entries(run)
	for _, g := range groupBy(all, func(e entry) statusStyle { return styleOf(e.Status) }) {
		f := filter{statusStyle: g.key}
		for _, e := range g.items {
			f.Count += e.times
		}
		p.Filters = append(p.Filters, f)
	}
	for i, e := range all {
		view := viewOf(e, len(versions) > 0)
		view.ID = fmt.Sprintf("scenario-%d", i+1)
		view.Open = len(all) == 1 || (troubled(e.Scenario) && i < openAtFirst)
		if troubled(e.Scenario) {
			p.Troubled = append(p.Troubled, view)
		} else {
			p.Rest = append(p.Rest, view)
		}
	}
	return pageTemplate().Execute(w, p)
}

func viewOf(e entry, inMatrix bool) scenarioView {
	_, why := headline(e.Scenario)
	view := scenarioView{
		statusStyle: styleOf(e.Status), Title: e.title(inMatrix), Headline: why, Description: e.Description,
		About: join(" · ", e.Source.String(), platformName(e.Platform), pairs(e.Labels)), Time: elapsed(e.Duration),
		Problem: problem(e.Scenario), Notes: each(notesOf(e.Scenario), note.block), Radius: blastRadius(e.Scenario),
	}
	failed := slices.ContainsFunc(e.Steps, result.Step.Failed)
	for i, step := range e.Steps {
		s := stepView{Title: stepTitle(i, step), Held: heldChecks(step), Picture: pictureOf(step)}
		for _, check := range only(step.Checks, result.Check.Failed) {
			s.Failed = append(s.Failed, mismatches(step, check))
			if blocks := evidence(step.Observation, check); len(blocks) > 0 {
				s.Evidence = append(s.Evidence, block{Title: "Behind " + check.Subject, Tone: faint, Children: blocks})
			}
		}
		s.Tally = join(", ", tally(len(s.Failed), "failed"), tally(len(s.Held), "held"), tally(len(step.Checks)-len(s.Failed)-len(s.Held), "skipped"))
		s.Open = step.Failed() || (!failed && i == len(e.Steps)-1)
		if step.Failed() {
			s.Tone = bad
		} else if step.Observation != nil {
			s.Evidence = each(only(step.Observation.Requests, remarkable), admission)
		}
		view.Steps = append(view.Steps, s)
	}
	return view
}
