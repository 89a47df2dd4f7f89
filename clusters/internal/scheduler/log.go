package scheduler

import (
	"bytes"
	"context"
	"slices"
	"strconv"
)

// record is one line of klog's text format: a header, a quoted message, then key=value pairs.
type record struct{ message, pairs []byte }

func parseRecord(line []byte) (record, bool) {
	_, rest, found := bytes.Cut(line, []byte(`] "`))
	if !found {
		return record{}, false
	}
	message, pairs, found := bytes.Cut(rest, []byte(`"`))
	return record{message: message, pairs: pairs}, found
}

// raw returns a value without its quotes. It walks the pairs in order, since a quoted value can
// hold text that looks like another pair.
func (r record) raw(key string) []byte {
	for rest := r.pairs; len(rest) > 1; {
		name, value, found := bytes.Cut(rest[1:], []byte("="))
		if !found {
			return nil
		}
		if value, rest = cutValue(value); string(name) == key {
			return value
		}
	}
	return nil
}

func cutValue(text []byte) (value, rest []byte) {
	if len(text) == 0 || text[0] != '"' {
		if end := bytes.IndexByte(text, ' '); end >= 0 {
			return text[:end], text[end:]
		}
		return text, nil
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[1:i], text[i+1:]
		}
	}
	return nil, nil
}

// text is empty for a value of several lines, which klog prints in another form.
func (r record) text(key string) string {
	value, err := strconv.Unquote(`"` + string(r.raw(key)) + `"`)
	if err != nil || value == "<" {
		return ""
	}
	return value
}

func (r record) number(key string) int64 {
	value, _ := strconv.ParseInt(string(r.raw(key)), 10, 64)
	return value
}

// joiner puts together a record that has a value of several lines, such as Kyverno's denial of a
// binding. klog opens that with "<", indents its lines, and goes on with the other pairs after " >".
type joiner struct{ opening []byte }

// join returns nil until a record is whole. Such a value is left out of it.
func (j *joiner) join(line []byte) []byte {
	if j.opening != nil {
		if bytes.HasPrefix(line, []byte("\t")) {
			return nil
		}
		rest, closes := bytes.CutPrefix(line, []byte(" >"))
		if !closes {
			return line
		}
		line, j.opening = slices.Concat(j.opening, rest), nil
	}
	if bytes.HasSuffix(line, []byte("=<")) {
		j.opening = bytes.Clone(line)
		return nil
	}
	return line
}

// Read takes one line of the scheduler's output, and reports whether it is of interest to people.
func (s *Scheduler) Read(line []byte) bool {
	r, ok := parseRecord(s.joiner.join(line))
	if !ok {
		return true
	}
	s.mu.Lock()
	routine, awaited := s.evidence.take(r)
	s.mu.Unlock()
	if awaited {
		s.Changed.Fire()
	}
	return !routine && !bytes.Contains(line, []byte(probePrefix))
}

// readScores returns the scores of the Pod that the scheduler is asking its extender about. It
// logged them before it asked, so they come before a line that is added to the log now.
func (s *Scheduler) readScores(ctx context.Context) (parts []part, err error) {
	s.mu.Lock()
	before := s.evidence.echoes
	s.mu.Unlock()
	if err := s.Echo(`] "` + echo + `"`); err != nil {
		return nil, err
	}
	err = s.until(ctx, func() bool {
		parts = s.evidence.parts
		return s.evidence.echoes > before
	})
	return parts, err
}
