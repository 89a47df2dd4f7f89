package karmada

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
)

const clustersPath = "/apis/" + clusterVersion + "/clusters"

const unreported = -1

// member is a cluster that is joined to Karmada in push mode.
type member struct {
	*control.Cluster
	link *link
	// estimator is nil unless the topology asks for it.
	estimator *control.Program
	removed   func() bool
	// registered is what its Cluster object was last told of it.
	registered *clusters.Member
	// reported is the revision of the member that its status in Karmada describes.
	reported int64
	// nodes is when its nodes last changed before the scenario began.
	nodes     int64
	discovery discovery
}

// joinRole is what joining a member lets Karmada do there: anything to any object.
const joinRole = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %q}
rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}, {nonResourceURLs: ["*"], verbs: [get]}]`

func (k *addon) connect(ctx context.Context, cluster *control.Cluster) (m *member, err error) {
	account := "karmada-" + cluster.Name()
	role := "karmada-controller-manager:" + account
	subject := fmt.Sprintf("{kind: ServiceAccount, namespace: %s, name: %s}", clusterNamespace, account)
	if err := cluster.Install(ctx, [][]byte{fmt.Appendf(nil, joinRole, role), control.Binding(role, role, subject)}); err != nil {
		return nil, err
	}
	key := registrations.Key("", cluster.Name())
	m = &member{Cluster: cluster, removed: func() bool { return k.controlPlane.Journal.Entry(key) == nil }}
	m.link, err = newLink(cluster, m.removed)
	return m, err
}

func (k *addon) eachMember(ctx context.Context, work func(context.Context, *member) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, m := range k.members {
		group.Go(func() error { return work(ctx, m) })
	}
	return group.Wait()
}

// register makes each Cluster object say what the topology does.
func (k *addon) register(ctx context.Context) error {
	err := k.eachMember(ctx, func(ctx context.Context, m *member) error {
		want, _ := k.topology.Member(m.Name())
		want.Nodes, want.Kyverno = nil, nil
		if reflect.DeepEqual(m.registered, &want) {
			return nil
		}
		err := k.join(ctx, m, want)
		if apierrors.IsInvalid(err) {
			return &clusters.SpecError{Message: fmt.Sprintf("Karmada refuses the member %s: %v", m.Name(), err)}
		}
		m.registered = &want
		return err
	})
	if err != nil {
		return err
	}
	return k.controlPlane.Journal.Sync(ctx)
}

// description is the part of a Cluster that a topology sets. As a merge patch it clears what is not set.
type description struct {
	metav1.TypeMeta
	Metadata struct {
		Name   string             `json:"name"`
		Labels map[string]*string `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		SyncMode  string                 `json:"syncMode"`
		Endpoint  string                 `json:"apiEndpoint"`
		SecretRef corev1.SecretReference `json:"secretRef"`
		Provider  string                 `json:"provider"`
		Region    string                 `json:"region"`
		Zones     []string               `json:"zones"`
		Taints    []corev1.Taint         `json:"taints"`
	} `json:"spec"`
}

func (k *addon) join(ctx context.Context, m *member, want clusters.Member) (err error) {
	d := description{TypeMeta: metav1.TypeMeta{APIVersion: clusterVersion, Kind: "Cluster"}}
	d.Metadata.Name, d.Metadata.Labels = m.Name(), map[string]*string{}
	d.Spec.SyncMode, d.Spec.Endpoint, d.Spec.SecretRef = "Push", m.link.url, corev1.SecretReference{Namespace: clusterNamespace, Name: m.Name()}
	d.Spec.Provider, d.Spec.Region, d.Spec.Zones = want.Provider, want.Region, want.Zones
	if d.Spec.Taints, err = clusters.ParseTaints(want.Taints); err != nil {
		return &clusters.SpecError{Message: fmt.Sprintf("member %s: %v", m.Name(), err)}
	}
	request := k.request("POST", clustersPath)
	if m.registered == nil {
		secret := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: m.Name()},
			Data:       map[string][]byte{"token": []byte(m.link.token), "caBundle": k.run.Authority.Cert},
		}
		if _, err := k.controlPlane.Client.CoreV1().Secrets(clusterNamespace).Create(ctx, secret, metav1.CreateOptions{}); err != nil {
			return err
		}
	} else {
		request = k.request("PATCH", clustersPath, m.Name()).SetHeader("Content-Type", "application/merge-patch+json")
		for key := range m.registered.Labels {
			d.Metadata.Labels[key] = nil
		}
	}
	for key, value := range want.Labels {
		d.Metadata.Labels[key] = &value
	}
	body, err := json.Marshal(d)
	if err != nil {
		return err
	}
	return request.Body(body).Do(ctx).Error()
}

// summarized is the latest change to anything that a member's status is made from.
func (m *member) summarized() int64 {
	return m.Journal.Edited(journal.Pods, journal.Nodes, definitions)
}

// stale reports whether Karmada's idea of a member may be out of date.
func (k *addon) stale(m *member) bool {
	cluster, cut := k.store.cluster(m.Name()), m.link.isCut()
	return cluster != nil && !cluster.terminating() && (cluster.ready() == cut || !cut && m.reported != m.summarized())
}

// report brings a member's status up to date. The controller manager must have handled all that
// the member has sent it.
func (k *addon) report(ctx context.Context, m *member) error {
	revision := m.summarized()
	if err := m.discovery.await(ctx, m.Cluster); err != nil {
		return err
	}
	// A round compares what it finds with the Cluster as it was before the hold, which may be out
	// of date. So one that writes nothing proves nothing, but the round after it starts afresh.
	for range 2 {
		before := k.store.cluster(m.Name())
		if err := m.link.round(ctx); err != nil {
			return err
		}
		if err := k.controlPlane.Journal.Sync(ctx); err != nil {
			return err
		}
		if after := k.store.cluster(m.Name()); before == nil || after == nil || !reflect.DeepEqual(before.Status, after.Status) {
			break
		}
	}
	m.reported = revision
	return nil
}

// SetReachable implements [control.Linker].
func (k *addon) SetReachable(ctx context.Context, name string, reachable bool) error {
	ctx, cancel := k.run.Group.Bind(ctx)
	defer cancel()
	i := slices.IndexFunc(k.members, func(m *member) bool { return m.Name() == name })
	if i < 0 {
		return &clusters.SpecError{Message: fmt.Sprintf("the topology has no member %q", name)}
	}
	m := k.members[i]
	m.link.setCut(!reachable)
	if err := m.Enforce(ctx); err != nil {
		return err
	}
	if err := k.awaitController(ctx); err != nil {
		return err
	}
	if err := k.report(ctx, m); err != nil || !reachable {
		return err
	}
	if err := k.awaitController(ctx); err != nil {
		return err
	}
	// Whatever was asked of the member meanwhile is waiting out a backoff.
	for _, w := range k.store.works() {
		if w.member() == name {
			if err := k.store.requeue(ctx, &w.object); err != nil {
				return err
			}
		}
	}
	return nil
}

// request starts a request to the control plane in JSON.
func (k *addon) request(verb string, path ...string) *rest.Request {
	return k.controlPlane.Client.Discovery().RESTClient().Verb(verb).AbsPath(path...).MaxRetries(0).
		SetHeader("Accept", "application/json").SetHeader("Content-Type", "application/json")
}
