package control

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/landfall/landfall/clusters"
)

// Verify runs a check of a program, unless the cache says that this very file has passed it. The
// description tells one check from another.
func (r *Run) Verify(program, description string, check func() error) error {
	info, err := os.Stat(program)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(fmt.Appendln(nil, program, info.Size(), info.ModTime().UnixNano(), description))
	record := filepath.Join(r.Store.SeedsDir(), fmt.Sprintf("verified-%x", sum[:16]))
	if _, err := os.Stat(record); err == nil {
		return nil
	}
	if err := check(); err != nil {
		return err
	}
	// In a cache that cannot be written, the check is only made again.
	_ = cmp.Or(os.MkdirAll(filepath.Dir(record), 0o755), os.WriteFile(record, nil, 0o644))
	return nil
}

// Mismatch is the error for a version that is not as Landfall needs it to be.
func Mismatch(program, format string, args ...any) error {
	problem := fmt.Sprintf(format, args...)
	return &clusters.ComponentError{Component: program, Problem: "is of a version that Landfall cannot read: " + problem + ". Choose another version"}
}

// verify looks in the binary, where Go keeps the text of messages and the names of functions.
func (p *Program) verify() error {
	if len(p.ReliesOn) == 0 {
		return nil
	}
	return p.cluster.Run.Verify(p.Program, strings.Join(p.ReliesOn, "\n"), func() error {
		binary, err := os.ReadFile(p.Program)
		if err != nil {
			return err
		}
		for _, text := range p.ReliesOn {
			if !bytes.Contains(binary, []byte(text)) {
				return Mismatch(p.Name, "it has no %q", strings.TrimSuffix(text, "\x00"))
			}
		}
		return nil
	})
}
