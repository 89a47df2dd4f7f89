package components

import (
	"context"
	"errors"
	"io/fs"
)

var ErrBadVersion = errors.New("bad version")

type Event struct{}

func (Event) String() string { return "" }

type Options struct {
	Dir      string
	Progress func(Event)
}
type Store struct{ dir string }

func Open(o Options) (*Store, error) { return &Store{o.Dir}, nil }
func (s *Store) Dir() string         { return s.dir }
func (s *Store) Get(ctx context.Context, c Component, version string, programs ...string) (Install, error) {
	return Install{}, errors.ErrUnsupported
}
func (s *Store) Resolve(ctx context.Context, c Component, version string) (string, error) {
	return "", errors.ErrUnsupported
}
func IsFolder(version string) bool      { return false }
func CheckVersion(version string) error { return nil }

type Install struct {
	Component            Component
	Version, Fingerprint string
}

func (Install) Program(name string) string { return "" }
func (Install) Assets() fs.FS              { return nil }
func (Install) Minor() int                 { return 0 }
