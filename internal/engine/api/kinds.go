// Package api sends a scenario's requests to one cluster, as kubectl would.
package api

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is one kind of object that the cluster serves, in one version.
type Kind struct {
	schema.GroupVersionKind
	Resource   string
	Namespaced bool
	// spellings are the lower-case names that kubectl takes for it.
	spellings []string
}

// GroupResource names the kind's resource, whatever its version.
func (k Kind) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}

func (k Kind) speltAs(spelling string) bool {
	name, qualifier, qualified := strings.Cut(strings.ToLower(spelling), ".")
	return slices.Contains(k.spellings, name) && (!qualified || qualifier == k.Group || qualifier == k.Version+"."+k.Group)
}

// UnknownKindError says that the cluster does not serve a kind.
type UnknownKindError struct{ Kind string }

func (e *UnknownKindError) Error() string {
	return fmt.Sprintf("the cluster serves no kind %s", e.Kind)
}

// commonVersions have nearly every kind that a reference names, and win as they do in kubectl.
var commonVersions = []schema.GroupVersion{{Version: "v1"}, {Group: "apps", Version: "v1"}, {Group: "batch", Version: "v1"}}

// kindsOf asks for one version of one group at a time. The aggregated list of all of them lags
// behind a new CRD, with no signal of when it has caught up.
func (c *Client) kindsOf(ctx context.Context, version schema.GroupVersion) ([]Kind, error) {
	if revision := c.cluster.APIRevision(); revision != c.revision {
		c.revision = revision
		clear(c.served)
	}
	if kinds, ok := c.served[version]; ok {
		return kinds, nil
	}
	var list metav1.APIResourceList
	body, err := c.admin.Get().AbsPath(pathOf(version)).Do(ctx).Raw()
	if err == nil {
		err = json.Unmarshal(body, &list)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("listing the kinds of %s: %w", version, err)
	}
	var kinds []Kind
	for _, resource := range list.APIResources {
		if !strings.Contains(resource.Name, "/") {
			kinds = append(kinds, Kind{
				GroupVersionKind: version.WithKind(resource.Kind), Resource: resource.Name, Namespaced: resource.Namespaced,
				spellings: append(resource.ShortNames, resource.Name, resource.SingularName, strings.ToLower(resource.Kind)),
			})
		}
	}
	c.served[version] = kinds
	return kinds, nil
}

func pathOf(version schema.GroupVersion) string {
	if version.Group == "" {
		return "/api/" + version.Version
	}
	return "/apis/" + version.String()
}

// KindFor finds the kind of a fixture. One that is not served comes with an [UnknownKindError],
// and can still be referred to.
func (c *Client) KindFor(ctx context.Context, gvk schema.GroupVersionKind) (Kind, error) {
	c.Use(gvk.GroupVersion())
	kinds, err := c.kindsOf(ctx, gvk.GroupVersion())
	if err != nil {
		return Kind{}, err
	}
	if i := slices.IndexFunc(kinds, func(kind Kind) bool { return kind.Kind == gvk.Kind }); i >= 0 {
		c.remember(kinds[i])
		return kinds[i], nil
	}
	// Another version may be served, and then references will resolve to that.
	kind, err := c.KindSpelt(ctx, gvk.Kind+"."+gvk.Group)
	if err != nil {
		kind = Kind{GroupVersionKind: gvk, Namespaced: true, spellings: []string{strings.ToLower(gvk.Kind)}}
		c.remember(kind)
	}
	return kind, &UnknownKindError{Kind: gvk.Kind + " in " + gvk.GroupVersion().String()}
}

// Use makes references look in a version before they search the whole API.
func (c *Client) Use(version schema.GroupVersion) {
	if !slices.Contains(c.used, version) {
		c.used = append(c.used, version)
	}
}

func (c *Client) remember(kind Kind) { c.seen[kind.GroupKind()] = kind }

// KindSpelt finds a kind by any name that kubectl takes for it. It also knows the kinds that
// this scenario has used and that are no longer served.
func (c *Client) KindSpelt(ctx context.Context, spelling string) (Kind, error) {
	if kind, found, err := c.search(ctx, spelling, c.used); found || err != nil {
		return kind, err
	}
	var groups metav1.APIGroupList
	body, err := c.admin.Get().AbsPath("/apis").Do(ctx).Raw()
	if err == nil {
		err = json.Unmarshal(body, &groups)
	}
	if err != nil {
		return Kind{}, fmt.Errorf("listing API groups: %w", err)
	}
	var versions []schema.GroupVersion
	for _, group := range groups.Groups {
		for _, version := range group.Versions {
			versions = append(versions, schema.GroupVersion{Group: group.Name, Version: version.Version})
		}
	}
	if kind, found, err := c.search(ctx, spelling, versions); found || err != nil {
		return kind, err
	}
	for _, kind := range c.seen {
		if kind.speltAs(spelling) {
			return kind, nil
		}
	}
	return Kind{}, &UnknownKindError{Kind: fmt.Sprintf("%q", spelling)}
}

func (c *Client) search(ctx context.Context, spelling string, versions []schema.GroupVersion) (Kind, bool, error) {
	for _, version := range versions {
		kinds, err := c.kindsOf(ctx, version)
		if err != nil {
			return Kind{}, false, err
		}
		if i := slices.IndexFunc(kinds, func(kind Kind) bool { return kind.speltAs(spelling) }); i >= 0 {
			c.Use(version)
			c.remember(kinds[i])
			return kinds[i], true, nil
		}
	}
	return Kind{}, false, nil
}

// Known returns a kind that this scenario has used.
func (c *Client) Known(kind schema.GroupKind) (Kind, bool) {
	known, ok := c.seen[kind]
	return known, ok
}
