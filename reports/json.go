package reports

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/landfall/landfall/harness/result"
)

func writeJSON(w io.Writer, run *result.Run) error {
	stored := *run
	stored.Format = result.FormatVersion
	if stored.Scenarios == nil {
		stored.Scenarios = []result.Scenario{}
	}
	return json.NewEncoder(w).Encode(stored)
}

// ReadJSON reads a JSON report. It refuses one of a newer format than this program knows.
func ReadJSON(path string) (*result.Run, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	run, err := decodeRun(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return run, nil
}

func decodeRun(data []byte) (*result.Run, error) {
	// The format is read first, as a newer one need not fit these types.
	var head struct {
		Format int `json:"format"`
	}
	switch err := json.Unmarshal(data, &head); {
	case err != nil:
		return nil, fmt.Errorf("not a JSON report of Landfall's: %w", err)
	case head.Format < 1:
		return nil, errors.New(`not a JSON report of Landfall's: it has no "format"`)
	case head.Format > result.FormatVersion:
		return nil, fmt.Errorf("the report has format %d, but this Landfall reads only up to %d: upgrade Landfall",
			head.Format, result.FormatVersion)
	}
	var run result.Run
	if err := json.Unmarshal(data, &run); err != nil {
		return nil, err
	}
	return &run, nil
}
