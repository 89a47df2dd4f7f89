package control

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// Barrier proves that admission has caught up with some resources. Admission reads them from
// caches, each fed in order by one watch: once it acts on a later object of the same kind, a
// canary, it has every earlier one.
type Barrier struct {
	Resources []journal.Resource
	// Prove returns once admission shows the nonce, which differs on every call.
	Prove func(ctx context.Context, nonce int) error

	proven int64
	nonce  int
}

// Canary is private objects that go straight into etcd, and the sign that a program has acted on them.
type Canary struct {
	Wait
	// Store is written first, and Remove once the sign has shown.
	Store, Remove []journal.Write
	// Heard looks for a sign that comes with the run's signal. Without it, Probe asks for one.
	Heard, Probe func() bool
}

// Prove returns once the program has acted on the canary, and so on all that came before it.
func (c *Cluster) Prove(ctx context.Context, canary Canary) error {
	err := c.Journal.Write(ctx, canary.Store...)
	switch {
	case err != nil:
	case canary.Heard != nil:
		err = c.Until(ctx, &canary.Wait, canary.Heard)
	default:
		err = Poll(ctx, canary.Wait, func() (bool, error) { return canary.Probe(), nil })
	}
	if err != nil {
		return err
	}
	return c.Journal.Write(ctx, canary.Remove...)
}

// TrustBarriers takes all that is stored now as in force, as it is for a server that has just started.
func (c *Cluster) TrustBarriers() {
	for _, barrier := range c.barriers {
		barrier.proven = c.Journal.Edited(barrier.Resources...)
	}
	c.provenRoles.Store(c.Journal.Edited(RBAC...))
	c.definitions = c.Journal.Edited(journal.Definitions)
}

// Enforce implements [clusters.Cluster].
func (c *Cluster) Enforce(ctx context.Context) error {
	ctx, cancel := c.Run.Group.Bind(ctx)
	defer cancel()
	if err := c.Journal.Sync(ctx); err != nil {
		return err
	}
	if err := Await(ctx, c.Run.Changed, func() *Wait { return c.waitFor(c.checker.Admission()) }); err != nil {
		return err
	}
	for _, barrier := range c.barriers {
		edited := c.Journal.Edited(barrier.Resources...)
		if edited == barrier.proven {
			continue
		}
		barrier.nonce++
		if err := barrier.Prove(ctx, barrier.nonce); err != nil {
			return err
		}
		barrier.proven = edited
	}
	if c.Plan.BeforeRequest != nil {
		return c.Plan.BeforeRequest(ctx)
	}
	if c.scheduler == nil {
		return nil
	}
	return c.scheduler.AwaitNodes(ctx)
}

func (c *Cluster) builtinBarriers() []*Barrier {
	barriers := []*Barrier{
		{Resources: []journal.Resource{journal.Definitions}, Prove: c.proveDefinitions},
		{Resources: []journal.Resource{journal.Namespaces}, Prove: c.awaitRootCAs},
		{Resources: []journal.Resource{journal.Definitions, journal.Quotas}, Prove: c.countCustomResources},
		{Resources: RBAC, Prove: c.enforceRoles},
	}
	for _, canary := range pluginCanaries {
		barriers = append(barriers, &Barrier{
			Resources: []journal.Resource{canary.resource},
			Prove:     func(ctx context.Context, nonce int) error { return c.provePlugin(ctx, canary, nonce) },
		})
	}
	return append(barriers, c.policyBarriers()...)
}

// ServerWait is the wait for the API server to act on something.
func (c *Cluster) ServerWait(what string) Wait {
	return Wait{Component: c.Plan.Label(components.KubeAPIServer), Reason: "has yet to put the latest " + what + " in force"}
}

// proveDefinitions waits until each new CRD is served, or has been turned down for its names.
func (c *Cluster) proveDefinitions(ctx context.Context, _ int) error {
	for _, entry := range c.Journal.Changed() {
		if entry.Resource != journal.Definitions {
			continue
		}
		err := Poll(ctx, c.ServerWait("CustomResourceDefinitions"), func() (bool, error) { return c.served(ctx, entry.Key) })
		if err != nil {
			return err
		}
	}
	return nil
}

type definition struct {
	Spec struct {
		Group, Scope string
		Names        struct{ Plural string }
		Versions     []definedVersion
	}
	Status struct {
		AcceptedNames struct{ Plural string }
		Conditions    []struct{ Type, Status, LastTransitionTime string }
	}
}

type definedVersion struct {
	Name   string
	Served bool
}

// longAgo replaces the time at which a CRD was established. For two seconds after that time the
// API server delays every create by two more, for the sake of other servers that do not exist here.
const longAgo = "2000-01-01T00:00:00Z"

func (c *Cluster) served(ctx context.Context, key string) (bool, error) {
	entry := c.Journal.Entry(key)
	if entry == nil || entry.Object().GetDeletionTimestamp() != nil {
		return true, nil
	}
	var crd definition
	if err := json.Unmarshal(entry.Value, &crd); err != nil {
		return false, err
	}
	api, established := c.Client.Discovery().RESTClient(), false
	for i, condition := range crd.Status.Conditions {
		switch {
		case condition.Type == "NamesAccepted" && condition.Status == "False":
			return true, nil
		case condition.Type != "Established" || condition.Status != "True":
		case condition.LastTransitionTime == longAgo:
			established = true
		default:
			return false, c.backdate(ctx, entry, i)
		}
	}
	for _, version := range crd.Spec.Versions {
		if !version.Served || !established {
			continue
		}
		listed, err := api.Get().AbsPath("/apis", crd.Spec.Group, version.Name).SetHeader("Accept", "application/json").MaxRetries(0).DoRaw(ctx)
		if err != nil || !strings.Contains(string(listed), fmt.Sprintf(`"name":%q`, crd.Spec.Names.Plural)) {
			return false, nil
		}
		// Programs read the list of all APIs, which lags behind that of one version.
		_, all, _, _ := discovery.NewDiscoveryClient(api).GroupsAndMaybeResources()
		resources := all[schema.GroupVersion{Group: crd.Spec.Group, Version: version.Name}]
		ours := func(resource metav1.APIResource) bool { return resource.Name == crd.Spec.Names.Plural }
		if resources == nil || !slices.ContainsFunc(resources.APIResources, ours) {
			return false, nil
		}
	}
	return established, nil
}

func (c *Cluster) backdate(ctx context.Context, entry *journal.Entry, condition int) error {
	crd := &unstructured.Unstructured{}
	if err := crd.UnmarshalJSON(entry.Value); err != nil {
		return err
	}
	conditions, _, err := unstructured.NestedSlice(crd.Object, "status", "conditions")
	if err != nil {
		return err
	}
	if fields, ok := conditions[condition].(map[string]any); ok {
		fields["lastTransitionTime"] = longAgo
	}
	if err := unstructured.SetNestedSlice(crd.Object, conditions, "status", "conditions"); err != nil {
		return err
	}
	value, err := crd.MarshalJSON()
	if err != nil {
		return err
	}
	return c.Journal.Replace(ctx, entry, value)
}
