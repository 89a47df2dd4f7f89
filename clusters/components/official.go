package components

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

// OfficialSite is where the Kubernetes project publishes its binaries.
const OfficialSite = "https://dl.k8s.io"

// CheckMirror returns an error unless site can be the address of a copy of OfficialSite.
func CheckMirror(site string) error {
	_, err := parseMirror(site)
	return err
}

// InstallOfficial is InstallAll for Kubernetes with the project's own binaries, from OfficialSite or a copy of it,
// in place of a build. Each is checked against its published checksum. It needs no Go, and replaces programs
// that were built.
func (s *Store) InstallOfficial(ctx context.Context, site, version string) (Install, error) {
	from, err := parseMirror(site)
	switch {
	case err != nil:
		return Install{}, err
	case runtime.GOOS != "linux":
		return Install{}, badVersion("Kubernetes publishes its servers for Linux only, so on %s they must be built", runtime.GOOS)
	case IsFolder(version):
		return Install{}, badVersion("official binaries are chosen by version, and %s is a folder", version)
	case isMinor(version):
		if version, err = from.newestPatch(ctx, bare(version)); err != nil {
			return Install{}, err
		}
	}
	return s.get(ctx, Kubernetes, version, order{programs: Kubernetes.DefaultPrograms(), verify: true, mirror: from})
}

// mirror is a site laid out as OfficialSite is.
type mirror struct{ base *url.URL }

func parseMirror(site string) (*mirror, error) {
	base, err := url.Parse(site)
	if err != nil || base.Host == "" || base.Scheme != "https" && base.Scheme != "http" {
		// The address is left out, because it may hold a password.
		return nil, errors.New("the mirror must be an http or https address, such as " + OfficialSite)
	}
	return &mirror{base}, nil
}

func (m *mirror) newestPatch(ctx context.Context, minor string) (string, error) {
	name := "release/stable-" + minor + ".txt"
	version, err := m.firstWord(ctx, name)
	if err != nil {
		return "", fmt.Errorf("cannot look up the newest patch of %s %s: %w", Kubernetes, minor, err)
	}
	if newestPatch([]string{version}, minor) == "" {
		return "", fmt.Errorf("%s holds %q, which is not a release of %s", m.base.JoinPath(name).Redacted(), version, minor)
	}
	return version, nil
}

// download fetches the named programs into the slot's work folder.
func (m *mirror) download(ctx context.Context, at slot, names []string, work *tally) error {
	for _, name := range names {
		remote := path.Join("release", tag(at.version), "bin/linux", runtime.GOARCH, name)
		want, err := m.firstWord(ctx, remote+".sha256")
		if err != nil {
			return err
		}
		file, err := os.OpenFile(filepath.Join(at.work(), name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
		if err != nil {
			return err
		}
		const limit = 2 << 30 // many times the largest program
		hash := sha256.New()
		if err := errors.Join(m.fetch(ctx, remote, io.MultiWriter(file, hash, work), limit), file.Close()); err != nil {
			return err
		}
		if got := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(got, want) {
			return fmt.Errorf("%s has the SHA-256 checksum %s, not the published %q, so nothing was installed",
				m.base.JoinPath(remote).Redacted(), got, want)
		}
	}
	return nil
}

// firstWord reads a version or a checksum, which a file name may follow.
func (m *mirror) firstWord(ctx context.Context, name string) (string, error) {
	var text strings.Builder
	err := m.fetch(ctx, name, &text, 256)
	if words := strings.Fields(text.String()); len(words) > 0 {
		return words[0], err
	}
	return "", err
}

func (m *mirror) fetch(ctx context.Context, name string, to io.Writer, limit int64) (err error) {
	address := m.base.JoinPath(name)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, response.Body.Close()) }()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return badVersion("there is no such release at %s", address.Redacted())
	default:
		return fmt.Errorf("%s answered %s", address.Redacted(), response.Status)
	}
	if _, err := io.Copy(to, io.LimitReader(response.Body, limit)); err != nil {
		return fmt.Errorf("downloading %s: %w", address.Redacted(), err)
	}
	return nil
}
