package manifest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/registry"

	"github.com/landfall/landfall/clusters/components"
)

// IsAddress reports whether a chart is named by a URL, and not by a path.
func IsAddress(path string) bool { return strings.Contains(path, "://") }

// remoteChart is a chart in a registry, in a repository, or at the address of its archive.
type remoteChart struct {
	address *url.URL
	// name is set for a chart in a repository, whose address is the repository's.
	name, version string
}

func (r Reader) readRemoteChart(name string) (Set, error) {
	remote, err := r.remote(name)
	if err != nil {
		return Set{}, err
	}
	archive, err := remote.cached()
	if err != nil {
		return Set{}, fmt.Errorf("cannot fetch the chart %s: %w", remote, oneLine(err))
	}
	set, err := r.loadChart(remote.String(), archive)
	set.Files = nil
	return set, err
}

func (r Reader) remote(name string) (remoteChart, error) {
	remote := remoteChart{version: r.Version}
	address := name
	switch {
	case r.Repo != "" && IsAddress(name):
		return remote, errors.New("a chart has an address or a repo, not both")
	case strings.HasPrefix(r.Repo, "oci://"):
		address = strings.TrimSuffix(r.Repo, "/") + "/" + name
	case r.Repo != "":
		address, remote.name = r.Repo, name
	}
	var err error
	remote.address, err = url.Parse(address)
	if err != nil || remote.address.Host == "" {
		return remote, errors.New("the chart's address is no URL")
	}
	switch remote.address.Scheme {
	case "oci":
		return remote.withTag()
	case "http", "https":
	default:
		return remote, errors.New("a chart's address starts with https://, http:// or oci://")
	}
	if remote.name != "" {
		return remote, checkExact(remote.version)
	}
	if !strings.HasSuffix(remote.address.Path, ".tgz") {
		return remote, errors.New("only a chart can be fetched, and its address ends in .tgz; keep a copy of any other manifest")
	}
	return remote, nil
}

// withTag puts the version in the reference, unless that has a digest.
func (c remoteChart) withTag() (remoteChart, error) {
	if strings.Contains(c.address.Path, "@sha256:") {
		return c, nil
	}
	path, tag, _ := strings.Cut(c.address.Path, ":")
	if tag != "" && c.version != "" && tag != c.version {
		return c, fmt.Errorf("the chart has two versions, %s and %s", tag, c.version)
	}
	tag = cmp.Or(tag, c.version)
	c.address.Path = path + ":" + tag
	return c, checkExact(strings.ReplaceAll(tag, "_", "+"))
}

// checkExact refuses a range: the chart is fetched once, so each machine would keep another version.
func checkExact(version string) error {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	if err != nil {
		return errors.New("a chart in a repository or a registry needs an exact version, such as 1.2.3")
	}
	return nil
}

// String leaves out any credentials.
func (c remoteChart) String() string {
	shown := url.URL{Scheme: c.address.Scheme, Host: c.address.Host, Path: c.address.Path}
	if c.name == "" {
		return shown.String()
	}
	return shown.JoinPath(c.name + "-" + c.version).String()
}

// cached returns the path of the archive in the cache, and fetches it if it is not there.
func (c remoteChart) cached() (string, error) {
	store, err := components.Open(components.Options{})
	if err != nil {
		return "", err
	}
	key := sha256.Sum256([]byte(c.String() + "?" + c.address.RawQuery))
	path := filepath.Join(store.Dir(), "charts", fmt.Sprintf("%x.tgz", key))
	exists := func() bool {
		_, err := os.Stat(path)
		return err == nil
	}
	if exists() {
		return path, nil
	}
	err = os.MkdirAll(filepath.Dir(path), 0o700)
	if err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock")
	err = lock.Lock()
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()
	if exists() {
		return path, nil
	}
	archive, err := c.fetch()
	if err != nil {
		return "", err
	}
	_, err = loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		return "", fmt.Errorf("the answer is no chart: %w", err)
	}
	return path, renameio.WriteFile(path, archive, 0o600)
}

var chartClient = &http.Client{Timeout: 2 * time.Minute}

func (c remoteChart) fetch() ([]byte, error) {
	switch {
	case c.address.Scheme == "oci":
		return c.pull()
	case c.name == "":
		return download(c.address)
	}
	address, digest, err := c.findInIndex()
	if err != nil {
		return nil, err
	}
	archive, err := remoteChart{address: address}.fetch()
	if err == nil && digest != "" && address.Scheme != "oci" && fmt.Sprintf("%x", sha256.Sum256(archive)) != digest {
		return nil, errors.New("the archive does not have the digest that the repository's index gives")
	}
	return archive, err
}

// pull logs in as helm and docker do. Like docker, it takes a registry on loopback to have no TLS.
func (c remoteChart) pull() ([]byte, error) {
	options := []registry.ClientOption{registry.ClientOptHTTPClient(chartClient)}
	host := c.address.Hostname()
	if host == "localhost" || net.ParseIP(host).IsLoopback() {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return nil, err
	}
	pulled, err := client.Pull(c.address.Host + c.address.Path)
	if err != nil {
		return nil, err
	}
	return pulled.Chart.Data, nil
}

func (c remoteChart) findInIndex() (address *url.URL, digest string, err error) {
	at := c.address.JoinPath("index.yaml")
	data, err := download(at)
	if err != nil {
		return nil, "", err
	}
	var index struct {
		Entries map[string][]struct {
			Version, Digest string
			URLs            []string
		}
	}
	if yaml.Unmarshal(data, &index) != nil || index.Entries == nil {
		return nil, "", errors.New("the address has no index of charts")
	}
	for _, entry := range index.Entries[c.name] {
		if strings.TrimPrefix(entry.Version, "v") == strings.TrimPrefix(c.version, "v") && len(entry.URLs) > 0 {
			address, err = at.Parse(entry.URLs[0])
			return address, strings.TrimPrefix(entry.Digest, "sha256:"), err
		}
	}
	if len(index.Entries[c.name]) == 0 {
		return nil, "", errors.New("the repository has no chart of that name")
	}
	return nil, "", fmt.Errorf("the repository lacks that version; its first is %s", index.Entries[c.name][0].Version)
}

func download(address *url.URL) ([]byte, error) {
	response, err := chartClient.Get(address.String())
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// Its own text has the address, which may hold a token.
		return nil, failure.Err
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", filepath.Base(address.Path), response.Status)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, MaxFileSize+1))
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", filepath.Base(address.Path), MaxFileSize>>20)
	}
	return data, err
}
