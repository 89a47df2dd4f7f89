package karmada

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Controllers whose failures show nowhere but in the log.
const (
	bindingController        = "binding-controller"
	clusterBindingController = "cluster-resource-binding-controller"
	executionController      = "execution-controller"
	namespaceController      = "namespace-sync-controller"
)

// failures has each controller's latest error for an object, such as an override that does not
// apply. Such an object rests short of its goal, and waiting for it would only time out.
type failures struct {
	mu     sync.Mutex
	latest map[[2]string]string
}

var (
	logField = regexp.MustCompile(`\b(err|controller|namespace|name)=("(?:[^"\\]|\\.)*")`)
	// passing errors come of a cache that is a moment behind, or of a link that is down.
	passing = regexp.MustCompile(`the object has been modified|already exists|not ready|hasn't synced`)
)

// read takes a line of the controller manager's log, and reports whether it was a failure.
func (f *failures) read(line []byte) bool {
	if !bytes.Contains(line, []byte(`] "Reconciler error"`)) {
		return false
	}
	fields := map[string]string{}
	for _, field := range logField.FindAllSubmatch(line, -1) {
		fields[string(field[1])], _ = strconv.Unquote(string(field[2]))
	}
	if passing.MatchString(fields["err"]) {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.latest == nil {
		f.latest = map[[2]string]string{}
	}
	f.latest[[2]string{fields["controller"], path.Join(fields["namespace"], fields["name"])}] = strings.TrimSpace(fields["err"])
	return true
}

func (f *failures) of(controller, key string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.latest[[2]string{controller, key}]
}

func (f *failures) ofBinding(b *binding) string {
	return cmp.Or(f.of(bindingController, b.key()), f.of(clusterBindingController, b.key()))
}

// drop forgets the failures of an object that is about to be tried again.
func (f *failures) drop(key string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for failure := range f.latest {
		if failure[1] == key {
			delete(f.latest, failure)
		}
	}
}

func (f *failures) forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.latest)
}
