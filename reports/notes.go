package reports

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

// note is something that changes no verdict, but that every report shows.
type note struct {
	kind            string
	source          result.Position
	object, message string
}

func plainNote(n result.Note) note { return note{kind: "note", source: n.Source, message: n.Message} }

func notesOf(s *result.Scenario) []note {
	all := each(s.Notes, plainNote)
	for _, a := range s.Assumed {
		all = append(all, note{kind: "assumed", message: join(": ", a.Name, refs(a.Objects))})
	}
	for _, step := range only(s.Steps, func(step result.Step) bool { return step.Observation != nil }) {
		for _, request := range step.Observation.Requests {
			for _, warning := range request.Warnings {
				// The harness may have made a note of the same warning.
				noted := func(n result.Note) bool { return n.Source == request.Source && strings.Contains(n.Message, warning) }
				if !slices.ContainsFunc(s.Notes, noted) {
					all = append(all, note{"warning", request.Source, request.Object.String(), warning})
				}
			}
		}
	}
	return all
}

// noteBlocks has each note once, however many objects or scenarios it is about.
func noteBlocks(notes []note) []block {
	return once(each(distinct(notes), func(n note) block {
		b := block{Source: n.source, Title: join(": ", n.kind, n.object, n.message), subject: n.object, cause: n.kind + n.message}
		level := "notice"
		if n.kind == "warning" {
			b.Tone, level = warn, "warning"
		}
		return b.marked(level, n.source, "Landfall: "+n.kind)
	}))
}
