package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/landfall/landfall/harness/result"
)

// Error is one problem with the input, and its place.
type Error struct {
	Source  result.Position
	Message string
}

// Error writes FILE:LINE: message on one line, with control characters escaped.
func (e Error) Error() string {
	text := e.Message
	if e.Source.File != "" {
		text = e.Source.String() + ": " + text
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		quoted := strconv.Quote(text)
		return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
	}
	return text
}

// Errors is every problem found. It prints one a line.
type Errors []Error

func (e Errors) Error() string {
	lines := make([]string, len(e))
	for i, problem := range e {
		lines[i] = problem.Error()
	}
	return strings.Join(lines, "\n")
}

// Addf records a problem.
func (e *Errors) Addf(at result.Position, format string, args ...any) {
	*e = append(*e, Error{Source: at, Message: fmt.Sprintf(format, args...)})
}

// Add records err, if there is one. Errors keep their own places; any other is put at the given one.
func (e *Errors) Add(at result.Position, err error) {
	if err == nil {
		return
	}
	var placed Errors
	var unreadable *fs.PathError
	switch {
	case errors.As(err, &placed):
		*e = append(*e, placed...)
	case errors.As(err, &unreadable):
		e.Addf(at, "cannot read %s: %v", unreadable.Path, unreadable.Err)
	default:
		e.Addf(at, "%v", err)
	}
}

// Err returns the problems in order of file and line, each once, or nil if there are none.
func (e Errors) Err() error {
	if len(e) == 0 {
		return nil
	}
	seen := make(map[Error]bool, len(e))
	var unique Errors
	for _, problem := range e {
		if !seen[problem] {
			seen[problem] = true
			unique = append(unique, problem)
		}
	}
	slices.SortStableFunc(unique, func(a, b Error) int {
		return cmp.Or(cmp.Compare(a.Source.File, b.Source.File), cmp.Compare(a.Source.Line, b.Source.Line))
	})
	return unique
}

func errorAt(file string, line int, format string, args ...any) Errors {
	var errs Errors
	errs.Addf(result.Position{File: file, Line: line}, format, args...)
	return errs
}
