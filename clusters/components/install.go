package components

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
)

// Install is one version of a component, ready to run.
type Install struct {
	Component Component
	// Version is exact and has no "v". For a folder it is what the binaries report.
	Version string
	// Fingerprint identifies the programs and is safe as a file name. For a version it is the same on every
	// machine; for a folder it changes whenever the folder's binaries do.
	Fingerprint string

	bin    string
	assets fs.FS
}

// Program returns the path of a program. Only those that Get was asked for are sure to be there.
func (i Install) Program(name string) string { return filepath.Join(i.bin, name) }

// Assets holds the component's CRDs, charts and settings under their paths in its Go module. It is empty for
// Kubernetes and etcd.
func (i Install) Assets() fs.FS {
	if i.assets == nil {
		return noAssets
	}
	return i.assets
}

// Minor returns the second number of the version: 36 for 1.36.8.
func (i Install) Minor() int {
	_, minor := majorAndMinor(i.Version)
	n, _ := strconv.Atoi(minor) // only the zero Install has no number
	return n
}

func fingerprint(facts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(facts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
