package reports

import (
	"crypto/sha256"
	_ "embed" // The page's template, style and script are built in.
	"encoding/base64"
	"html/template"
	"io"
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
		"text":    visibleText,
		"count":   count,
		"picture": pictureOf,
		"words":   func(words []string) string { return visible(strings.Join(words, " ")) },
	}).Parse(pageMarkup))
})

// openAtFirst is how many failures are unfolded when the page opens.
const openAtFirst = 5

type page struct {
	view
	About          string
	Filters        []filter
	Troubled, Rest []card
	Policy         string
	Style          template.CSS
	Script         template.JS
}

type filter struct {
	statusStyle
	Count int
}

type card struct {
	scenarioView
	Number int
	Open   bool
}

func writeHTML(w io.Writer, run *result.Run) error {
	digest := func(s string) string {
		sum := sha256.Sum256([]byte(s))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	p := page{
		view: viewOf(run),
		// The page can fetch nothing, and run no script but its own.
		Policy: "default-src 'none'; style-src " + digest(pageStyle) + "; script-src " + digest(pageScript),
		Style:  template.CSS(pageStyle),
		Script: template.JS(pageScript),
	}
	p.About = join(" · ", p.Versions, run.Started.UTC().Format("2006-01-02 15:04 UTC"), wrapped("Landfall ", run.Landfall, ""))
	for i, s := range p.Scenarios {
		c := card{s, i + 1, len(p.Scenarios) == 1 || s.Tone == bad && i < openAtFirst}
		if s.Tone == bad {
			p.Troubled = append(p.Troubled, c)
		} else {
			p.Rest = append(p.Rest, c)
		}
		if s.Explained {
			continue
		}
		if len(p.Filters) == 0 || p.Filters[len(p.Filters)-1].Tag != s.Tag {
			p.Filters = append(p.Filters, filter{statusStyle: styleOf(s.Status)})
		}
		p.Filters[len(p.Filters)-1].Count += s.times
	}
	return pageTemplate().Execute(w, p)
}
