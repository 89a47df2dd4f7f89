package reports

import (
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"golang.org/x/term"

	"github.com/landfall/landfall/harness/result"
)

// TerminalOptions are the choices that a user has about terminal output.
type TerminalOptions struct {
	// Verbose adds the details: every step and check, the blast radius of policies, and caught mutants.
	Verbose bool
}

// Terminal prints a run as it goes. On a terminal the last line shows progress; anywhere else the
// output is plain lines. It is safe for concurrent use, and may be used for one run after another.
type Terminal struct {
	out     io.Writer
	verbose bool
	color   bool
	// width is nil unless out is a terminal that can redraw a line.
	width func() int

	mu          sync.Mutex
	total, done int
	failures    int
	// ticks counts the calls of Progress.
	ticks   int
	running []string
	status  string
	// drawn is set while the progress line is on the screen.
	drawn     bool
	explained map[likeness]bool
	// platforms holds the first that each scenario ran on; matrix is set once one ran on another.
	platforms map[string]result.Platform
	matrix    bool
}

// NewTerminal returns a Terminal that writes to w. It honors NO_COLOR and TERM=dumb.
func NewTerminal(w io.Writer, options TerminalOptions) *Terminal {
	t := &Terminal{out: w, verbose: options.Verbose, color: colorful(w)}
	if fd, ok := screen(w); ok {
		t.width = func() int {
			if width, _, err := term.GetSize(fd); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	t.reset(0)
	return t
}

// screen gives the descriptor of w if it is a terminal that understands escape sequences.
func screen(w io.Writer) (fd int, ok bool) {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	fd = int(file.Fd())
	return fd, term.IsTerminal(fd)
}

func colorful(w io.Writer) bool {
	_, ok := screen(w)
	return ok && os.Getenv("NO_COLOR") == ""
}

func (t *Terminal) reset(total int) {
	t.total, t.done, t.failures, t.running, t.status, t.matrix = total, 0, 0, nil, "", false
	t.explained, t.platforms = map[likeness]bool{}, map[string]result.Platform{}
}

// Begin starts a run of total executions.
func (t *Terminal) Begin(total int) {
	t.update(func(*text) { t.reset(total) })
}

// Status shows what is being waited for, such as "building kube-apiserver", until the next call
// or the next verdict. An empty line clears it.
func (t *Terminal) Status(line string) {
	t.update(func(out *text) {
		if t.width == nil && line != "" && line != t.status {
			out.line(visible(line))
		}
		t.status = line
	})
}

// Progress is Status for a line that changes often. Where a line cannot be redrawn, few are printed.
func (t *Terminal) Progress(line string) {
	const stride = 25
	t.update(func(out *text) {
		if t.width == nil && t.ticks%stride == 0 {
			out.line(visible(line))
		}
		t.status = line
		t.ticks++
	})
}

// Started marks a scenario as running.
func (t *Terminal) Started(name string) {
	t.update(func(*text) { t.running = append(t.running, name) })
}

// Finished prints a scenario's verdict at once, with the explanation if it did not pass.
func (t *Terminal) Finished(scenario result.Scenario) {
	t.update(func(out *text) {
		if i := slices.Index(t.running, scenario.Name); i >= 0 {
			t.running = slices.Delete(t.running, i, i+1)
		}
		t.done++
		t.status = ""
		if troubled(&scenario) {
			t.failures++
		}
		t.scenario(out, &scenario)
	})
}

// End prints any failure that Finished was not given, what the run found as a whole, and last of
// all its summary.
func (t *Terminal) End(run *result.Run) {
	t.update(func(out *text) {
		v := runView(run)
		t.matrix = v.matrix
		for _, s := range pointers(run.Scenarios) {
			if !t.explained[likenessOf(s)] && (s.Status != result.Passed || s.Explanation != nil || passedWithWarning(s) || t.verbose) {
				t.scenario(out, s)
			}
		}
		if t.done > 0 && out.Len() == 0 && len(v.Sections)+len(v.Index) > 0 {
			out.line("")
		}
		for _, s := range v.Sections {
			out.spaced(t.shown(s.Blocks))
		}
		out.spaced(v.Index)
		if t.done > 0 || out.Len() > 0 {
			out.line("")
		}
		out.line(out.paint(v.Summary, v.Tone))
		t.reset(0)
	})
}

func (t *Terminal) shown(blocks []block) []block {
	if t.verbose {
		return blocks
	}
	return mainOf(blocks)
}

func (t *Terminal) scenario(out *text, s *result.Scenario) {
	const indent = "      "
	if first, seen := t.platforms[s.Name]; !seen {
		t.platforms[s.Name] = s.Platform
	} else if first != s.Platform {
		t.matrix = true
	}
	v := scenarioViewOf(s)
	if v.Explained {
		t.explained[likenessOf(s)] = true
		out.spaced(t.shown(v.Blocks))
		return
	}
	details := []string{v.Time, v.Outcomes}
	if s.Repeat > 0 {
		details = append(details, fmt.Sprintf("run %d", s.Repeat))
	}
	if t.matrix || t.verbose || troubled(s) {
		details = append(details, platformName(s.Platform))
	}
	key := likenessOf(s)
	if t.explained[key] && troubled(s) {
		details = append(details, "at the same line as before")
	}
	tag := out.paint(v.Tag, v.Tone) + padding(v.Tag, len(indent))
	out.line(tag + visible(s.Name) + out.paint(" ("+visible(join(", ", details...))+")", faint))
	if !t.explained[key] {
		t.explained[key] = true
		out.blocks(indent, t.shown(v.Blocks))
	}
}

// update changes the state and prints, in one write, above the progress line.
func (t *Terminal) update(change func(*text)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	out := &text{color: t.color}
	change(out)
	output := out.String()
	if t.width != nil {
		if t.drawn {
			output = "\r\x1b[K" + output
		}
		// A line that reached the last column would wrap, and could not be erased.
		progress := clip(visible(t.progress()), t.width()-1)
		t.drawn = progress != ""
		output += out.paint(progress, faint)
	}
	if output != "" {
		// A closed pipe must not stop the run: the exit code and the report files carry the verdict.
		_, _ = io.WriteString(t.out, output)
	}
}

func (t *Terminal) progress() string {
	if t.status == "" && len(t.running) == 0 {
		return ""
	}
	counter := ""
	if t.total > 0 {
		counter = "[" + join(", ", fmt.Sprintf("%d/%d", t.done, t.total), tally(t.failures, "failed")) + "]"
	}
	if t.status != "" {
		return join(" ", counter, t.status)
	}
	return join(" ", counter, some(t.running, 3))
}
