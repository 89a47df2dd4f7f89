package components

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const lockPoll = 50 * time.Millisecond

// lock returns the slot's lock, which the system releases when its holder dies. The file is never removed: a run
// that had it open would then lock a file that the next run cannot see.
func (s slot) lock() *flock.Flock {
	return flock.New(s.dir+lockSuffix, flock.SetPermissions(0o644))
}

// whileLocked runs do with the slot to itself, waiting for any other run that has it.
func (s *Store) whileLocked(ctx context.Context, at slot, do func() error) error {
	if err := os.MkdirAll(filepath.Dir(at.dir), 0o755); err != nil {
		return err
	}
	lock := at.lock()
	locked, err := lock.TryLock()
	if err == nil && !locked {
		waiting := at.event(Waiting, "")
		s.report(waiting)
		stop := s.heartbeat(waiting, new(tally))
		_, err = lock.TryLockContext(ctx, lockPoll)
		stop()
	}
	if err != nil {
		return err
	}
	return errors.Join(do(), lock.Unlock())
}

// ifIdle runs do with the slot to itself, unless another run has it.
func (s slot) ifIdle(do func() error) (ran bool, err error) {
	lock := s.lock()
	if locked, err := lock.TryLock(); !locked {
		return false, err
	}
	return true, errors.Join(do(), lock.Unlock())
}

// sweep removes the work folders of runs that died. What it cannot remove is no reason to fail an install.
func (s *Store) sweep() {
	slots, _ := s.slots()
	for _, at := range slots {
		if isDir(at.work()) {
			_, _ = at.ifIdle(func() error { return os.RemoveAll(at.work()) })
		}
	}
}
