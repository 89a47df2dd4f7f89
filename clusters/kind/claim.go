package kind

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// The reaper blocks on a pipe from Landfall, and then deletes one kind cluster. However Landfall
// ends, even by SIGKILL, the pipe closes.
const reaperScript = `trap '' INT TERM HUP PIPE; read -r _
nodes=$("$1" ps --all --quiet --filter "label=io.x-k8s.kind.cluster=$2") || exit
[ -z "$nodes" ] || "$1" rm --force --volumes $nodes`

const (
	namePrefix = "landfall-"
	// forgetAfter is when a record goes whose cluster is not in this engine. Until then it may be in another.
	forgetAfter = 30 * 24 * time.Hour
)

// claim is the ownership of one kind cluster. Its record is a file of the cluster's name, with a
// lock that the kernel drops when the owner dies. No cluster without such a record is ever deleted.
type claim struct {
	name      string
	record    *flock.Flock
	reaper    *exec.Cmd
	leash     io.Closer
	complaint bytes.Buffer
}

// newClaim picks the name of a cluster that has yet to be made.
func newClaim(e engine, dir string) (*claim, error) {
	record := flock.New(filepath.Join(dir, namePrefix+strings.ToLower(rand.Text()[:10])))
	err := os.MkdirAll(dir, 0o755)
	if err == nil {
		err = record.Lock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot record the kind cluster (set LANDFALL_CACHE to a writable folder): %w", err)
	}
	return guard(e, record)
}

func guard(e engine, record *flock.Flock) (*claim, error) {
	c := &claim{name: filepath.Base(record.Path()), record: record}
	c.reaper = exec.Command("/bin/sh", "-c", reaperScript, "sh", string(e), c.name)
	c.reaper.Stderr, c.reaper.SysProcAttr = &c.complaint, &syscall.SysProcAttr{Setsid: true}
	var err error
	if c.leash, err = c.reaper.StdinPipe(); err == nil {
		err = c.reaper.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the reaper: %w", err), record.Unlock())
	}
	return c, nil
}

// release deletes the cluster. If it cannot, the record stays for the next run.
func (c *claim) release() error {
	_ = c.leash.Close()
	err := c.reaper.Wait()
	if err == nil {
		err = os.Remove(c.record.Path())
	} else {
		err = fmt.Errorf("cannot delete the kind cluster %s, so run `kind delete cluster --name %[1]s`: %w: %s", c.name, err, lastLines(c.complaint.String()))
	}
	return errors.Join(err, c.record.Unlock())
}

// sweep deletes the clusters whose owners have died.
func sweep(e engine, dir string) error {
	records, _ := os.ReadDir(dir) // with no folder there has been no cluster
	if len(records) == 0 {
		return nil
	}
	present, err := e.library().List()
	if err != nil {
		return fmt.Errorf("listing kind's clusters: %w", err)
	}
	for _, file := range records {
		info, err := file.Info()
		if err != nil || !strings.HasPrefix(file.Name(), namePrefix) || !slices.Contains(present, file.Name()) && time.Since(info.ModTime()) < forgetAfter {
			continue
		}
		record := flock.New(filepath.Join(dir, file.Name()))
		if orphaned, _ := record.TryLock(); !orphaned {
			continue
		}
		// A leftover that will not go is no reason to refuse this run, and the next tries again.
		if leftover, err := guard(e, record); err == nil {
			_ = leftover.release()
		}
	}
	return nil
}
