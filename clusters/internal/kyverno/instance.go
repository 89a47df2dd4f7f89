package kyverno

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/process"
	"github.com/landfall/landfall/internal/kyvernoapi"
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
	// schemas is the latest index of OpenAPI schemas that the admission controller was sent.
	schemas atomic.Pointer[schemaIndex]
	// admission runs throughout. The other two controllers are started when they are needed.
	admission *control.Program
}

func (k *instance) settings() *clusters.Kyverno { return k.spec.Topology.KyvernoOf(k.name) }

func (k *instance) running() (programs []*control.Program) {
	for _, name := range slices.Sorted(maps.Keys(deployments)) {
		if p := k.cluster.Program(name); p != nil {
			programs = append(programs, p)
		}
	}
	return programs
}

func (k *instance) rest(ctx context.Context) error { return control.Rest(ctx, k.running()...) }

func (k *instance) start(ctx context.Context, cluster *control.Cluster) error {
	k.cluster, k.retries = cluster, map[string]int{}
	k.definitions = cluster.Journal.Edited(journal.Definitions)
	k.recording.Store(k.spec.Reports || k.spec.Mutations)
	cluster.Journal.Ignore(upkeep.MatchString)
	credentials, err := credentials()
	if err != nil {
		return err
	}
	if err := k.store(ctx, append(credentials, k.configMaps()...)); err != nil {
		return err
	}
	k.admission, err = k.launch(ctx, components.KyvernoProgram,
		"--serverIP="+process.Loopback+":"+control.WebhookPort,
		"--webhookServerHost="+process.Loopback, "--webhookServerPort="+control.WebhookPort,
		"--caSecretName="+caSecret, "--tlsSecretName="+tlsSecret, "--controllerRuntimeMetricsAddress=0",
		// On a slow machine a timeout would admit what a policy with failurePolicy Ignore denies.
		"--webhookTimeout=30", "--maxAdmissionReports="+unlimited,
	)
	if err != nil {
		return err
	}
	k.barrier = &control.Barrier{Resources: sets.List(k.admission.Seen().Watches), Prove: k.prove}
	cluster.AddEngineBarrier(k.barrier)
	return cluster.ProveWebhooks(ctx)
}

// prove returns once the admission controller has taken in every change, and has written the
// webhook configurations and policies that follow from it. The API server's barriers come next.
func (k *instance) prove(ctx context.Context, _ int) error {
	if err := k.rediscover(ctx); err != nil {
		return err
	}
	if err := control.Rest(ctx, k.admission); err != nil {
		return err
	}
	if err := k.awaitSchemas(ctx); err != nil {
		return err
	}
	// A GlobalContextEntry adds a watch.
	k.barrier.Resources = sets.List(k.admission.Seen().Watches)
	if err := k.cluster.ProveWebhooks(ctx); err != nil {
		return err
	}
	return k.startBackground(ctx)
}

// finish waits for all that a settled cluster has: policies in force, however they came, what the
// background controller makes of them, and reports if they are wanted.
func (k *instance) finish(ctx context.Context, options clusters.SettleOptions) error {
	if err := k.cluster.Enforce(ctx); err != nil {
		return err
	}
	if options.Requests {
		k.admission.Doubt()
		if err := control.Rest(ctx, k.admission); err != nil {
			return err
		}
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
		k.cluster.Program(components.KyvernoReportsController).Stop()
	}
	if !spec.Background {
		k.cluster.Program(components.KyvernoBackgroundController).Stop()
	}
	reconfigure := !maps.Equal(k.settings().Config, spec.Topology.KyvernoOf(k.name).Config)
	k.spec, k.scanned = spec, 0
	k.recording.Store(spec.Reports || spec.Mutations)
	clear(k.retries)
	if !reconfigure {
		return nil
	}
	return k.store(ctx, k.configMaps())
}
