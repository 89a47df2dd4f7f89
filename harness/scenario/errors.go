package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/landfall/landfall/internal/manifest"
)

// Error is one problem with the input: a Source and a Message.
type Error = manifest.Error

// Errors is every problem found. It prints one a line, as FILE:LINE: message.
type Errors = manifest.Errors

// maxListed is the most choices that a message spells out.
const maxListed = 20

// suggest ends a message about an unknown word with the nearest known one or, failing that, with
// the known ones.
func suggest(word string, known []string) string {
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	best, least := "", max(2, len(word)/4)+1
	for _, candidate := range known {
		if gap := len(word) - len(candidate); max(gap, -gap) >= least {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if distance < least && distance < max(len(word), len(candidate)) {
			best, least = candidate, distance
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("; did you mean %q?", best)
	case len(known) == 0:
		return ""
	case len(known) > maxListed:
		return fmt.Sprintf("; known: %s and %d more", strings.Join(known[:maxListed], ", "), len(known)-maxListed)
	}
	return "; known: " + strings.Join(known, ", ")
}

// choice is a closed set of words.
type choice struct {
	what  string
	words []string
}

func choiceOf[T ~string](what string, values ...T) choice {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	return choice{what, words}
}

func (c choice) check(word string) error {
	if slices.Contains(c.words, word) {
		return nil
	}
	return fmt.Errorf("unknown %s %q%s", c.what, word, suggest(word, c.words))
}
