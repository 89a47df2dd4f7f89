package process

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

const folderPrefix = "landfall-run-"

// folder is a run folder. Its owner holds a lock on it, which the kernel drops when the owner
// dies, so an unlocked one is a leftover.
type folder struct {
	path string
	lock *os.File
}

func newFolder() (*folder, error) {
	sweep()
	for {
		path, err := os.MkdirTemp("", folderPrefix)
		if err != nil {
			return nil, err
		}
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		// Another run may sweep the folder in the moment before it is locked.
		f, err := claim(path)
		if err == nil {
			return f, nil
		}
		if !errors.Is(err, os.ErrNotExist) && !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, err
		}
	}
}

func claim(path string) (*folder, error) {
	lock, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &folder{path: path, lock: lock}, nil
}

func sweep() {
	paths, _ := filepath.Glob(filepath.Join(os.TempDir(), folderPrefix+"[0-9]*"))
	for _, path := range paths {
		if leftover, err := claim(path); err == nil {
			_ = leftover.remove()
		}
	}
}

func (f *folder) remove() error { return errors.Join(os.RemoveAll(f.path), f.lock.Close()) }
