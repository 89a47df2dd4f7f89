package kyverno

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/pki"
	"github.com/landfall/landfall/clusters/internal/process"
	"github.com/landfall/landfall/clusters/kyvernoapi"
)

const (
	caSecret  = "kyverno-svc.kyverno.svc.kyverno-tls-ca"
	tlsSecret = "kyverno-svc.kyverno.svc.kyverno-tls-pair"
)

// upkeep matches the keys that a reset leaves to Kyverno, and that are not activity: what it writes
// on timers, and its webhook configurations, which follow from the policies.
var upkeep = regexp.MustCompile(`^` + journal.Prefix + `(?:leases/` + namespace + `/|\w+webhookconfigurations/kyverno-[a-z-]+-webhook-cfg$|` +
	regexp.QuoteMeta(kyvernoapi.EphemeralGroup) + `/|` + regexp.QuoteMeta(kyvernoapi.ReportGroup) + `/)`)

// instance is Kyverno in one cluster.
type instance struct {
	name    string
	spec    clusters.Spec
	install components.Install
	// fetched are the programs that the install is sure to have.
	fetched []string
	release *release
	cluster *control.Cluster
	barrier *control.Barrier
	// recording is set while the reports that admission writes are wanted.
	recording atomic.Bool
	// definitions is the last change of a CRD that Kyverno is known to have discovered.
	definitions int64
	// scanned is the journal's place at the last background scan.
	scanned int64
	// retries counts how often each UpdateRequest was tried again since the last reset.
	retries map[string]int

	mu       sync.Mutex
	programs map[string]*program
}

func (k *instance) settings() *clusters.Kyverno { return k.spec.Topology.KyvernoOf(k.name) }

func (k *instance) running() []*program {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Values(k.programs))
}

func (k *instance) program(name string) *program {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.programs[name]
}

func (k *instance) start(ctx context.Context, cluster *control.Cluster) error {
	k.cluster, k.programs, k.retries = cluster, map[string]*program{}, map[string]int{}
	k.definitions = cluster.Journal.Edited(journal.Definitions)
	k.recording.Store(k.spec.Reports)
	cluster.Journal.Ignore(upkeep.MatchString)
	credentials, err := credentials()
	if err != nil {
		return err
	}
	if err := k.store(ctx, append(credentials, k.configMaps()...)); err != nil {
		return err
	}
	port, err := cluster.Run.Group.Port()
	if err != nil {
		return err
	}
	admission, err := k.launch(ctx, components.KyvernoProgram,
		"--serverIP="+net.JoinHostPort(process.Loopback, strconv.Itoa(port)),
		"--webhookServerHost="+process.Loopback, fmt.Sprintf("--webhookServerPort=%d", port),
		"--caSecretName="+caSecret, "--tlsSecretName="+tlsSecret, "--controllerRuntimeMetricsAddress=0",
		// On a slow machine a timeout would admit what a policy with failurePolicy Ignore denies.
		"--webhookTimeout=30", "--maxAdmissionReports="+unlimited,
	)
	if err != nil {
		return err
	}
	k.barrier = &control.Barrier{Resources: admission.watches.resources(), Prove: k.prove}
	cluster.AddEngineBarrier(k.barrier)
	return cluster.ProveWebhooks(ctx)
}

// prove returns once the admission controller has taken in every change, and has written the
// webhook configurations and policies that follow from it. The API server's barriers come next.
func (k *instance) prove(ctx context.Context, _ int) error {
	if err := k.rediscover(ctx); err != nil {
		return err
	}
	admission := k.program(components.KyvernoProgram)
	if err := k.rest(ctx, admission); err != nil {
		return err
	}
	// A GlobalContextEntry adds a watch.
	k.barrier.Resources = admission.watches.resources()
	if err := k.cluster.ProveWebhooks(ctx); err != nil {
		return err
	}
	return k.startBackground(ctx)
}

// rediscover makes Kyverno read the API server's discovery again after a CRD has changed. It did
// when it saw the change, but the new kind may not have been listed by then. A policy that was
// waiting for the kind is then tried again at once, and not after its backoff.
func (k *instance) rediscover(ctx context.Context) error {
	j := k.cluster.Journal
	edited := j.Edited(journal.Definitions)
	if edited == k.definitions {
		return nil
	}
	k.definitions = edited
	smallest := slices.MinFunc(j.Entries(journal.Definitions), func(a, b *journal.Entry) int { return len(a.Value) - len(b.Value) })
	if err := errors.Join(j.Touch(ctx, smallest), k.rest(ctx, k.running()...)); err != nil {
		return err
	}
	for _, policy := range k.policies() {
		if err := j.Touch(ctx, policy); err != nil {
			return err
		}
	}
	return nil
}

// finish waits for all that a settled cluster owes: policies in force, however they came, what the
// background controller makes of them, and reports if they are wanted.
func (k *instance) finish(ctx context.Context, options clusters.SettleOptions) error {
	if err := k.cluster.Enforce(ctx); err != nil {
		return err
	}
	if err := k.finishBackground(ctx); err != nil || !options.Reports {
		return err
	}
	return k.scan(ctx)
}

func (k *instance) reset(ctx context.Context, spec clusters.Spec) error {
	if err := k.dropReports(ctx); err != nil {
		return err
	}
	if !spec.Reports || spec.Events != k.spec.Events {
		k.stop(components.KyvernoReportsController)
	}
	if !spec.Background {
		k.stop(components.KyvernoBackgroundController)
	}
	reconfigure := !maps.Equal(k.settings().Config, spec.Topology.KyvernoOf(k.name).Config)
	k.spec, k.scanned = spec, 0
	k.recording.Store(spec.Reports)
	clear(k.retries)
	if !reconfigure {
		return nil
	}
	return k.store(ctx, k.configMaps())
}

// stored is an object of Kyverno's namespace that goes straight into etcd.
type stored struct {
	resource journal.Resource
	object   control.Storable
}

func (k *instance) store(ctx context.Context, objects []stored) error {
	var writes []journal.Write
	for _, s := range objects {
		s.object.SetNamespace(namespace)
		s.object.SetUID(types.UID(fmt.Sprintf("%s-%s", s.resource, s.object.GetName())))
		value, err := journal.Encode(s.object)
		if err != nil {
			return err
		}
		writes = append(writes, journal.Write{Key: s.resource.Key(namespace, s.object.GetName()), Value: value})
	}
	return k.cluster.Journal.Write(ctx, writes...)
}

func (k *instance) configMaps() []stored {
	var all []stored
	for _, original := range k.release.configMaps {
		config := original.DeepCopy()
		if config.Name == configName {
			maps.Copy(config.Data, k.settings().Config)
			// The barriers' dry runs are no business of the user's policies.
			config.Data["resourceFilters"] += fmt.Sprintf(" [*/*,%s,*] [TokenReview,*,%[1]s*]", journal.Private)
		}
		all = append(all, stored{"configmaps", config})
	}
	return all
}

// credentials are what Kyverno would otherwise spend its first seconds on: certificates, and the
// lease whose age tells it that it may configure its webhooks.
func credentials() ([]stored, error) {
	authority, err := pki.NewAuthority("kyverno")
	if err != nil {
		return nil, err
	}
	serving, err := authority.Server()
	if err != nil {
		return nil, err
	}
	secret := func(name string, pair pki.Pair) stored {
		return stored{"secrets", &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Type: corev1.SecretTypeTLS,
			Data: map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key},
		}}
	}
	health := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
		Name: "kyverno-health", Annotations: map[string]string{"kyverno.io/last-request-time": time.Now().Format(time.RFC3339)},
	}}
	return []stored{secret(caSecret, authority.Pair), secret(tlsSecret, serving), {"leases", health}}, nil
}
