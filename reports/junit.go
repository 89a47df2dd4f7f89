package reports

import (
	"encoding/xml"
	"fmt"
	"io"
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
	v := runView(run)
	// What belongs to no suite goes with the first.
	general := []block{{Title: v.Summary}}
	for _, s := range only(v.Sections, func(s section) bool { return s.suite == "" }) {
		general = append(general, s.Blocks...)
	}
	add := func(name string, cases []junitCase, output ...block) {
		suite := junitSuite{Name: visible(name), Timestamp: run.Started.UTC().Format("2006-01-02T15:04:05"), Cases: cases}
		suite.Output, general = plainText(append(general, output...)...), nil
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
	for _, s := range only(v.Sections, func(s section) bool { return s.suite != "" }) {
		add("landfall "+s.suite, each(s.cases, newCase), s.Blocks...)
	}
	if run.Interrupted {
		// Without this, the scenarios that did finish would read as a green run.
		stopped := testCase{name: "interrupted", status: result.Errored, message: "the run was stopped before every scenario had a verdict"}
		add("landfall run", []junitCase{newCase(stopped)})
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

func newCase(t testCase) junitCase {
	main, details := outline(t.blocks)
	c := junitCase{Name: visible(t.name), File: visible(t.at.File), Line: t.at.Line, Time: seconds(0), Output: plainText(details...)}
	verdict := &junitVerdict{Message: visible(t.message), Text: plainText(main...)}
	switch t.status {
	case result.Passed:
		c.Output = plainText(t.blocks...)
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
	v := scenarioViewOf(s)
	c := newCase(testCase{s.Name, s.Source, s.Status, v.Headline, v.Blocks})
	c.duration, c.Time = s.Duration, seconds(s.Duration)
	c.Output = wrapped("", v.Outcomes, "\n") + c.Output + plainText(mainOf(noteBlocks(notesOf(s)))...)
	if s.Repeat > 0 {
		c.Classname = fmt.Sprintf("run %d", s.Repeat)
	}
	return c
}
