package karmada

import (
	"context"
	"encoding/json"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// discovery waits for a cluster's list of all its APIs, which Karmada reads and which lags behind
// the APIs themselves.
type discovery struct {
	proven int64
	// listed says of each resource that has come or gone whether it should be in the list.
	listed map[journal.Resource]bool
}

func (d *discovery) await(ctx context.Context, cluster *control.Cluster) error {
	revision := cluster.APIRevision()
	if revision == d.proven {
		return nil
	}
	listed := map[journal.Resource]bool{}
	for resource := range d.listed {
		listed[resource] = false
	}
	if cluster.Plan.Karmada {
		listed[registrations] = true
	}
	for _, entry := range cluster.Journal.Entries(definitions) {
		if resource, served := definedBy(entry); served {
			listed[resource] = true
		}
	}
	d.proven, d.listed = revision, listed
	if len(listed) == 0 {
		return nil
	}
	return control.Poll(ctx, cluster.ServerWait("APIs"), func() (bool, error) {
		// A group that cannot be listed is left out, and matters only if it is awaited.
		_, lists, _ := cluster.Client.Discovery().ServerGroupsAndResources()
		present := map[journal.Resource]bool{}
		for _, list := range lists {
			for _, resource := range list.APIResources {
				group := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind).Group
				present[journal.ResourceOf(schema.GroupResource{Group: group, Resource: resource.Name})] = true
			}
		}
		for resource, want := range listed {
			if present[resource] != want {
				return false, nil
			}
		}
		return true, nil
	})
}

type definedVersion struct{ Served bool }

// definedBy returns the resource of a CRD, and whether it is served.
func definedBy(entry *journal.Entry) (journal.Resource, bool) {
	var crd struct {
		Spec struct {
			Group    string
			Names    struct{ Plural string }
			Versions []definedVersion
		}
		Status struct{ Conditions []metav1.Condition }
	}
	err := json.Unmarshal(entry.Value, &crd)
	return journal.ResourceOf(schema.GroupResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural}),
		err == nil && meta.IsStatusConditionTrue(crd.Status.Conditions, "Established") && slices.Contains(crd.Spec.Versions, definedVersion{Served: true})
}

// discover has the controller manager notice objects of a kind that is newer than it. It looks for
// new kinds only twice a minute, and a restart is quicker. But to a Lazy policy a restart looks like
// a change of every object, so with one of those there is only waiting.
func (k *addon) discover(ctx context.Context) (bool, error) {
	c := k.store.chain()
	for _, t := range c.templates {
		group := schema.FromAPIVersionAndKind(t.ref.APIVersion, t.ref.Kind).Group
		if t.skipped() || k.watches(t.resource) || !k.defines(t.resource, group) {
			continue
		}
		if !slices.ContainsFunc(c.policies, (*policy).lazy) {
			k.stopController()
			if err := k.startController(ctx); err != nil {
				return false, err
			}
		}
		return true, k.awaitWatch(ctx, t.resource)
	}
	return false, nil
}

func (k *addon) defines(resource journal.Resource, group string) bool {
	entry := k.controlPlane.Journal.Entry(definitions.Key("", path.Base(string(resource))+"."+group))
	if entry == nil {
		return false
	}
	_, served := definedBy(entry)
	return served
}
