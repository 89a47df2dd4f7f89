package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/landfall/landfall/harness/result"
)

// visible spells out every character that could move a cursor or reorder text, newlines included.
func visible(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\t", "    ")

// visibleLines is visible for text that may span lines.
func visibleLines(s string) []string {
	return each(strings.Split(strings.TrimRight(lineBreaks.Replace(s), "\n"), "\n"), visible)
}

func visibleText(s string) string { return strings.Join(visibleLines(s), "\n") }

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(only(parts, func(part string) bool { return part != "" }), separator)
}

// wrapped puts text between before and after, unless it is empty.
func wrapped(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// tally writes a number before its word, or nothing for zero.
func tally(n int, word string) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n) + " " + word
}

// some lists up to limit items, and counts the rest.
func some(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

func refs(ids []result.ObjectID) string {
	return strings.Join(each(ids, result.ObjectID.String), ", ")
}

func pairs(m map[string]string) string {
	return strings.Join(each(slices.Sorted(maps.Keys(m)), func(key string) string { return key + "=" + m[key] }), ", ")
}

func elapsed(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

func platformName(p result.Platform) string {
	provider := p.Provider
	if provider == "embedded" {
		provider = ""
	}
	return join(", ", wrapped("Kubernetes ", p.Kubernetes, ""), wrapped("Kyverno ", p.Kyverno, ""),
		wrapped("Karmada ", p.Karmada, ""), provider)
}

// numbered splits worker-12 into "worker-" and 12. The number is -1 if there is none.
func numbered(name string) (stem string, number int) {
	stem = strings.TrimRight(name, "0123456789")
	number, err := strconv.Atoi(name[len(stem):])
	if err != nil {
		return name, -1
	}
	return stem, number
}

// compareNames puts worker-2 before worker-10.
func compareNames(a, b string) int {
	stemA, numberA := numbered(a)
	stemB, numberB := numbered(b)
	return cmp.Or(cmp.Compare(stemA, stemB), cmp.Compare(numberA, numberB), cmp.Compare(a, b))
}

// nodeNames lists nodes in at most limit entries, with a run written as worker-1..40.
func nodeNames(names []string, limit int) string {
	names = slices.SortedFunc(slices.Values(names), compareNames)
	var entries []string
	next := 0
	for next < len(names) && len(entries) < limit {
		stem, first := numbered(names[next])
		run, digits := 1, len(names[next])-len(stem)
		for first >= 0 && next+run < len(names) && names[next+run] == fmt.Sprintf("%s%0*d", stem, digits, first+run) {
			run++
		}
		if run < 3 {
			entries = append(entries, names[next])
			next++
			continue
		}
		entries = append(entries, fmt.Sprintf("%s..%0*d", names[next], digits, first+run-1))
		next += run
	}
	list := strings.Join(entries, ", ")
	if next < len(names) {
		list += fmt.Sprintf(" and %d more", len(names)-next)
	} else if len(entries) < len(names) {
		list += " (" + count(len(names), "node") + ")"
	}
	return list
}

// Printable escapes whatever in the text a terminal would act on, and keeps its lines.
func Printable(text string) string { return visibleText(text) }
