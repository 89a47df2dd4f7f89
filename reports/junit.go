package reports

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/landfall/landfall/harness/result"
)

type junitTotals struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitTotals
	Time   string       `xml:"time,attr"`
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitTotals
	Time      string      `xml:"time,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
	Output    string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	Classname string        `xml:"classname,attr"`
	File      string        `xml:"file,attr,omitempty"`
	Line      int           `xml:"line,attr,omitempty"`
	Time      string        `xml:"time,attr"`
	Failure   *junitVerdict `xml:"failure"`
	Error     *junitVerdict `xml:"error"`
	Skipped   *junitVerdict `xml:"skipped"`
	Output    string        `xml:"system-out,omitempty"`

	duration time.Duration
}

type junitVerdict struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",cdata"`
}

func writeJUnit(w io.Writer, run *result.Run) error {
	report := junitReport{Name: "landfall", Time: seconds(run.Duration)}
	add := func(name string, cases []junitCase, output ...block) {
		suite := junitSuite{Name: visible(name), Timestamp: run.Started.UTC().Format("2006-01-02T15:04:05"), Cases: cases, Output: plainText(output...)}
		var total time.Duration
		for i := range cases {
			cases[i].Classname = join(" ", suite.Name, cases[i].Classname)
			suite.count(&cases[i])
			report.count(&cases[i])
			total += cases[i].duration
		}
		suite.Time = seconds(total)
		report.Suites = append(report.Suites, suite)
	}
	for _, g := range groupBy(pointers(run.Scenarios), func(s *result.Scenario) string { return platformName(s.Platform) }) {
		add("landfall"+wrapped(" (", g.key, ")"), each(g.items, scenarioCase))
	}
	if d := run.Diff; d != nil {
		add("landfall diff", diffCases(d), append([]block{sides(d)}, each(each(d.Notes, plainNote), note.block)...)...)
	}
	if run.Coverage != nil {
		add("landfall coverage", []junitCase{coverageCase(run.Coverage)})
	}
	if run.Interrupted {
		// Without this, the scenarios that did finish would read as a green run.
		add("landfall run", []junitCase{newCase("interrupted", result.Position{}, result.Errored, "the run was stopped before every scenario had a verdict", "")})
	}
	if len(report.Suites) == 0 {
		add("landfall", nil)
	}
	encoded, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, encoded)
	return err
}

func (t *junitTotals) count(c *junitCase) {
	t.Tests++
	switch {
	case c.Failure != nil:
		t.Failures++
	case c.Error != nil:
		t.Errors++
	case c.Skipped != nil:
		t.Skipped++
	}
}

func seconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', 3, 64) }

func newCase(name string, at result.Position, status result.Status, message, text string) junitCase {
	c := junitCase{Name: visible(name), File: visible(at.File), Line: at.Line, Time: seconds(0)}
	verdict := &junitVerdict{Message: visible(message), Text: text}
	switch status {
	case result.Passed:
		c.Output = text
	case result.Failed:
		c.Failure = verdict
	case result.Skipped:
		c.Skipped = verdict
	default:
		c.Error = verdict
	}
	return c
}

func scenarioCase(s *result.Scenario) junitCase {
	_, message := headline(s)
	c := newCase(s.Name, s.Source, s.Status, message, Failures(*s))
	c.duration, c.Time = s.Duration, seconds(s.Duration)
	if s.Repeat > 0 {
		c.Classname = fmt.Sprintf("run %d", s.Repeat)
	}
	c.Output += plainText(each(notesOf(s), note.block)...)
	return c
}

// diffCases has a case for each scenario that changed or was set aside, and one for all the rest.
func diffCases(d *result.Diff) []junitCase {
	var cases []junitCase
	changed := map[string]bool{}
	for _, g := range groupBy(changedWorkloads(d), func(w changedWorkload) string { return w.scenario }) {
		changed[g.key] = true
		first, status := g.items[0].changes[0], result.Failed
		if first.Accepted {
			status = result.Passed
		}
		message := fmt.Sprintf("%s: %s: from %s to %s", g.items[0].title(), changeSubject(first), first.From, first.To)
		cases = append(cases, newCase(g.key, first.Source, status, message, plainText(each(g.items, changedWorkload.stacked)...)))
	}
	for _, s := range d.NotCompared {
		cases = append(cases, newCase(s.Scenario, s.Source, s.Status, join(": ", "not compared", s.Reason), ""))
	}
	unchanged := d.Compared - len(changed)
	for _, s := range d.AlreadyFailing {
		if !changed[s.Scenario] {
			unchanged--
			cases = append(cases, newCase(s.Scenario, s.Source, result.Skipped, join(": ", "already failing on both sides", s.Reason), ""))
		}
	}
	if unchanged > 0 {
		cases = append(cases, newCase("unchanged scenarios", result.Position{}, result.Passed, "", count(unchanged, "scenario")+" behaved alike on both sides\n"))
	}
	return cases
}

// coverageCase is one case, as it is the threshold and not a surviving mutant that fails a run.
func coverageCase(c *result.Coverage) junitCase {
	var status result.Status
	switch {
	case c.BelowThreshold():
		status = result.Failed
	case slices.ContainsFunc(c.Mutants, result.Mutant.Undecided):
		status = result.Errored
	}
	text := plainText(append([]block{{Title: coverageSummary(c)}}, coverageGaps(c)...)...)
	return newCase("coverage", result.Position{}, cmp.Or(status, result.Passed), coverageSummary(c), text)
}
