package control

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// A MutatingAdmissionPolicy needs the schema of what it mutates. The API server looks for new ones
// every five seconds, in a list that is itself up to a second old, and nothing prompts it.
const schemaRefresh = 7 * time.Second

// noSchema is its answer until then, before any policy has had its say.
var noSchema = []byte("There can be a delay between when CustomResourceDefinitions are created and when they are available")

// sendWithSchema returns the first answer to the request that does not tell its sender to wait for the schema.
func (c *Cluster) sendWithSchema(next http.RoundTripper, r *http.Request) (response *http.Response, err error) {
	err = Poll(r.Context(), c.ServerWait("schemas"), func() (bool, error) {
		if response, err = next.RoundTrip(r); err != nil || response.StatusCode != http.StatusServiceUnavailable || r.GetBody == nil {
			return true, err
		}
		answer, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(answer))
		if err != nil || !bytes.Contains(answer, noSchema) {
			return true, err
		}
		r = r.Clone(r.Context())
		r.Body, err = r.GetBody()
		return false, err
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

// schemaBarrier covers a schema that the API server has in an earlier form, of which it gives no sign.
// It can have one only if it has mutated an object of the group.
func (c *Cluster) schemaBarrier(policies *policyBarrier) *Barrier {
	generations := map[types.UID]int64{}
	return &Barrier{Resources: []journal.Resource{journal.Definitions}, Prove: func(ctx context.Context, _ int) error {
		edited, used := sets.New[string](), sets.New[string]()
		known := generations
		generations = map[types.UID]int64{}
		for _, entry := range c.Journal.Changed() {
			if entry.Resource != journal.Definitions {
				continue
			}
			crd := entry.Object()
			plural, group, _ := strings.Cut(crd.GetName(), ".")
			if generations[crd.GetUID()] = crd.GetGeneration(); known[crd.GetUID()] != crd.GetGeneration() {
				edited.Insert(group)
			}
			if len(c.Journal.Entries(journal.Resource(group+"/"+plural))) > 0 {
				used.Insert(group)
			}
		}
		if bound, _ := policies.bound(); bound != "" && edited.Intersection(used).Len() > 0 {
			Pause(ctx, nil, schemaRefresh)
		}
		return context.Cause(ctx)
	}}
}

// countCustomResources has a quota count a kind that is newer than the controller manager. That
// looks for new kinds only twice a minute, and a restart is quicker.
func (c *Cluster) countCustomResources(ctx context.Context, _ int) error {
	counted := func() bool {
		for _, quota := range journal.List[*corev1.ResourceQuota](c.Journal, journal.Quotas) {
			for name := range quota.Status.Hard {
				crd := c.Journal.Entry(journal.Definitions.Key("", strings.TrimPrefix(string(name), "count/")))
				if _, known := quota.Status.Used[name]; !known && crd != nil && countable(crd) {
					return false
				}
			}
		}
		return true
	}
	if counted() {
		return nil
	}
	manager := c.Program(components.KubeControllerManager)
	if err := manager.restart(); err != nil {
		return err
	}
	return c.Until(ctx, YetTo(manager.Name, "count a custom resource for a quota"), counted)
}

func countable(entry *journal.Entry) bool {
	var crd definition
	return json.Unmarshal(entry.Value, &crd) == nil && crd.Spec.Scope == "Namespaced" && len(crd.Status.AcceptedNames.Plural) > 0 &&
		entry.Object().GetDeletionTimestamp() == nil && slices.ContainsFunc(crd.Spec.Versions, func(v definedVersion) bool { return v.Served })
}

// Fits reports whether a reset can make the cluster match the spec.
func (c *Cluster) Fits(spec clusters.Spec) bool {
	have, want := c.Plan.Kubernetes, spec.Topology.Kubernetes
	return maps.Equal(have.AdmissionPlugins, want.AdmissionPlugins) && maps.Equal(have.RuntimeConfig, want.RuntimeConfig) &&
		(!spec.FreshDiscovery || c.Journal.Edited(journal.Definitions) == c.definitions)
}
