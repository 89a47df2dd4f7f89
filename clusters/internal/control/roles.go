package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/journal"
)

const (
	roles               journal.Resource = "roles"
	roleBindings        journal.Resource = "rolebindings"
	clusterRoles        journal.Resource = "clusterroles"
	clusterRoleBindings journal.Resource = "clusterrolebindings"
)

// RBAC are the resources that decide who may do what.
var RBAC = []journal.Resource{roles, roleBindings, clusterRoles, clusterRoleBindings}

// Binding is the manifest of a ClusterRoleBinding. The subject is one YAML mapping.
func Binding(name, role, subject string) []byte {
	return fmt.Appendf(nil, `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %q}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %q}
subjects: [%s]`, name, role, subject)
}

// KubeadmBindings are those that kubeadm adds to the API server's own, apart from the ones for joining nodes.
func KubeadmBindings() [][]byte {
	return [][]byte{
		Binding("kubeadm:cluster-admins", "cluster-admin", `{kind: Group, name: "kubeadm:cluster-admins"}`),
		Binding("kubeadm:apiserver-kubelet-client", "system:kubelet-api-admin", "{kind: User, name: kube-apiserver-kubelet-client}"),
	}
}

// ProveRoles returns once the authorizer has every role and binding that the journal has. The
// canaries let two users read an object that does not exist, which no admission takes part in.
func (c *Cluster) ProveRoles(ctx context.Context) error {
	if err := c.Journal.Sync(ctx); err != nil {
		return err
	}
	nonce := fmt.Sprintf("%s-%d", private, c.Journal.Revision())
	rules := []rbacv1.PolicyRule{{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"podtemplates"}, ResourceNames: []string{nonce}}}
	user := func(kind string) []rbacv1.Subject {
		return []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: nonce + kind}}
	}
	ref := func(kind string) rbacv1.RoleRef { return rbacv1.RoleRef{Kind: kind, Name: private} }
	canary := Canary{Wait: c.ServerWait("roles and bindings")}
	for resource, object := range map[journal.Resource]Storable{
		roles:               &rbacv1.Role{ObjectMeta: privateMeta(private), Rules: rules},
		roleBindings:        &rbacv1.RoleBinding{ObjectMeta: privateMeta(private), Subjects: user("Role"), RoleRef: ref("Role")},
		clusterRoles:        &rbacv1.ClusterRole{ObjectMeta: privateMeta(""), Rules: rules},
		clusterRoleBindings: &rbacv1.ClusterRoleBinding{ObjectMeta: privateMeta(""), Subjects: user("ClusterRole"), RoleRef: ref("ClusterRole")},
	} {
		object.SetUID(types.UID(private + "-" + resource))
		value, err := journal.Encode(object)
		if err != nil {
			return err
		}
		key := resource.Key(object.GetNamespace(), private)
		canary.Store, canary.Remove = append(canary.Store, journal.Write{Key: key, Value: value}), append(canary.Remove, journal.Write{Key: key})
	}
	allowed := func(kind string) bool {
		request := c.Client.CoreV1().RESTClient().Get().Namespace(private).Resource("podtemplates").Name(nonce)
		return apierrors.IsNotFound(request.SetHeader(authenticationv1.ImpersonateUserHeader, nonce+kind).Do(ctx).Error())
	}
	canary.Probe = func() bool { return allowed("Role") && allowed("ClusterRole") }
	return c.Prove(ctx, canary)
}

// RolesInForce identifies the roles and bindings, and says whether the authorizer is known to have them.
func (c *Cluster) RolesInForce() (int64, bool) {
	edited := c.Journal.Edited(RBAC...)
	return edited, edited == c.provenRoles.Load()
}

// enforceRoles first lets the controller manager gather the rules of aggregated roles.
func (c *Cluster) enforceRoles(ctx context.Context, _ int) error {
	if err := c.awaitControllers(ctx, c.aggregated); err != nil {
		return err
	}
	edited := c.Journal.Edited(RBAC...)
	err := c.ProveRoles(ctx)
	if err == nil {
		c.provenRoles.Store(edited)
	}
	return err
}

// AwaitAggregation is for a new cluster, where nothing can refuse the controller.
func (c *Cluster) AwaitAggregation(ctx context.Context) error {
	err := c.Until(ctx, YetTo(c.Plan.Label(components.KubeControllerManager), "aggregate the cluster roles"), c.aggregated)
	return cmp.Or(err, c.ProveRoles(ctx))
}

// aggregated reports whether each aggregated role has just the rules of the roles that it selects.
func (c *Cluster) aggregated() bool {
	all := journal.List[*rbacv1.ClusterRole](c.Journal, clusterRoles)
	rulesOf := func(role *rbacv1.ClusterRole) (rules []string) {
		for _, rule := range role.Rules {
			rules = append(rules, rule.String())
		}
		return rules
	}
	return !slices.ContainsFunc(all, func(role *rbacv1.ClusterRole) bool {
		if role.AggregationRule == nil {
			return false
		}
		want := sets.New[string]()
		for _, written := range role.AggregationRule.ClusterRoleSelectors {
			selector, err := metav1.LabelSelectorAsSelector(&written)
			for _, part := range all {
				if err == nil && part != role && selector.Matches(labels.Set(part.Labels)) {
					want.Insert(rulesOf(part)...)
				}
			}
		}
		return !want.Equal(sets.New(rulesOf(role)...))
	})
}
