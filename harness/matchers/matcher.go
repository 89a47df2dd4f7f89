// Package matchers has Gomega matchers for a [harness.Environment]. Each is an expectation of a
// scenario file, with the same judge, the same checks for typos and the same failure text.
//
//	Expect(env.After(ctx, harness.Scale("deployment/web", 6))).To(
//		HavePods("deployment/web").Running(5).Pending(1).Because(result.CausePodAntiAffinity))
//
// To passes if the expectation holds in every outcome. NotTo passes only if every outcome plainly
// contradicts it, as with another count or another verdict. A missing workload, outcomes that
// disagree, missing evidence or a pattern that matches nothing fail both.
package matchers

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/explore"
	"github.com/landfall/landfall/reports"
)

// Matcher is a Gomega matcher that this package made.
type Matcher interface {
	Match(actual any) (bool, error)
	FailureMessage(actual any) string
	NegatedFailureMessage(actual any) string

	core() *matcher
}

// matcher is what every Matcher embeds. A builder's methods change it in place, as Gomega's do.
type matcher struct {
	expectations []scenario.Expectation
	// err has the mistakes in the arguments, which wait until there is a caller to tell.
	err    error
	source result.Position
	// judged is the latest verdict, for the messages.
	judged result.Step
}

// newMatcher takes the first line outside this package as the place of the expectations.
func newMatcher(expectations ...scenario.Expectation) *matcher {
	m := &matcher{expectations: expectations}
	callers := make([]uintptr, 8)
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers)])
	own, _ := frames.Next()
	prefix := strings.TrimSuffix(own.Function, "newMatcher")
	for frame, more := own, true; more && strings.HasPrefix(frame.Function, prefix); {
		frame, more = frames.Next()
		m.source = result.Position{File: frame.File, Line: frame.Line}
	}
	for _, expectation := range expectations {
		if expectation != nil && expectation.Common().Source.File == "" {
			expectation.Common().Source = m.source
		}
	}
	return m
}

// Meet matches expectations that are given as data, for what the builders cannot say.
func Meet(expectations ...scenario.Expectation) Matcher { return newMatcher(expectations...) }

// All judges several matchers on one observation, and reports every failure. Use it where one step
// has more than one refused object.
func All(matchers ...Matcher) Matcher {
	all := newMatcher()
	for _, m := range matchers {
		all.expectations, all.err = append(all.expectations, m.core().expectations...), errors.Join(all.err, m.core().err)
	}
	return all
}

// InCluster makes a matcher look at one member of a fleet.
func InCluster(member string, m Matcher) Matcher {
	for _, expectation := range m.core().expectations {
		expectation.Common().Cluster = member
	}
	return m
}

// Check is Expect(env).To(m) without Gomega. The error has the failure text.
func Check(ctx context.Context, env *harness.Environment, m Matcher) error {
	if held, err := m.core().judge(ctx, env); held || err != nil {
		return err
	}
	return errors.New(m.FailureMessage(env))
}

func (m *matcher) core() *matcher { return m }

func (m *matcher) judge(ctx context.Context, env *harness.Environment) (bool, error) {
	if m.err != nil {
		return false, m.err
	}
	if len(m.expectations) == 0 {
		return false, fmt.Errorf("%s: there is no expectation, so nothing is checked", m.source)
	}
	var err error
	if m.judged, err = env.Judge(ctx, m.expectations...); err != nil {
		status, problem := harness.Classify(err)
		return false, errors.New(reports.Failures(result.Scenario{Status: status, Problem: problem}))
	}
	skipped := slices.IndexFunc(m.judged.Checks, func(check result.Check) bool { return check.Skipped != "" })
	if skipped >= 0 && !m.judged.Failed() {
		return false, errors.New(m.judged.Checks[skipped].Skipped)
	}
	return !m.judged.Failed(), nil
}

// Match takes a *harness.Environment. Gomega does not say whether it is negating, so any failure
// that must not satisfy NotTo is an error.
func (m *matcher) Match(actual any) (bool, error) {
	env, ok := actual.(*harness.Environment)
	if !ok || env == nil {
		return false, fmt.Errorf("a Landfall matcher takes a *harness.Environment, or what its After returns; got %T", actual)
	}
	held, err := m.judge(context.Background(), env)
	if held || err != nil {
		return held, err
	}
	contradicted, doubt := env.Contradicted()
	switch {
	case contradicted:
		return false, nil
	case doubt != nil:
		return false, fmt.Errorf("%s\nIt fails NotTo as well: %w", m.FailureMessage(env), doubt)
	}
	return false, fmt.Errorf("%s\nThis does not show the opposite in every outcome either, so it fails NotTo as well", m.FailureMessage(env))
}

// FailureMessage is what the command line would print.
func (m *matcher) FailureMessage(any) string {
	var text strings.Builder
	for _, check := range m.judged.Checks {
		text.WriteString(reports.Failure(m.judged, check))
	}
	for _, line := range explore.Decisive(m.judged) {
		text.WriteString(reports.Printable(line) + "\n")
	}
	return text.String()
}

// NegatedFailureMessage names what held.
func (m *matcher) NegatedFailureMessage(any) string {
	var text strings.Builder
	for _, check := range m.judged.Checks {
		fmt.Fprintf(&text, "%s: %s holds, and was expected not to\n", check.Source, reports.Printable(check.Subject))
	}
	return text.String()
}

func (m *matcher) note(err error) {
	if err != nil {
		m.err = errors.Join(m.err, fmt.Errorf("%s: %w", m.source, err))
	}
}

// set refuses a second value for a field, which would silently drop the first.
func set[T comparable](m *matcher, name string, field *T, value T) {
	var zero T
	switch {
	case *field != zero:
		m.note(fmt.Errorf("%s is given twice", name))
	case value == zero:
		m.note(fmt.Errorf("%s is empty", name))
	}
	*field = value
}

func (m *matcher) setPattern(name string, field **regexp.Regexp, text string) {
	pattern, err := regexp.Compile(text)
	if m.note(err); err == nil {
		set(m, name, field, pattern)
	}
}

func (m *matcher) ref(text string) scenario.Ref {
	ref, err := scenario.ParseRef(text)
	m.note(err)
	return ref
}

// isSelector goes by the operators, none of which a name or a reference can have.
func isSelector(text string) bool { return strings.ContainsAny(text, "=!<>(") }

func (m *matcher) nodes(nodes []string) *scenario.NodeSet {
	if len(nodes) != 1 || !isSelector(nodes[0]) {
		return &scenario.NodeSet{Names: append([]string{}, nodes...)}
	}
	selected, err := scenario.ParseNodeSet(nodes[0])
	m.note(err)
	return &selected
}

func (m *matcher) pods(text string) scenario.PodSet {
	if text == "all" {
		return scenario.PodSet{All: true}
	}
	if isSelector(text) {
		return scenario.PodSet{Selector: m.nodes([]string{text}).Selector}
	}
	return scenario.PodSet{Ref: m.ref(text)}
}
