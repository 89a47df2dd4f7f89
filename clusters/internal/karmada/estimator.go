package karmada

import (
	"bytes"
	"context"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/process"
)

// estimatorPort is the one that the scheduler looks for in an estimator's Service.
const estimatorPort = 10352

// startEstimator runs a member's estimator, and tells the scheduler where it is. It has no flag
// for its address and listens on all, so it takes only callers with a certificate of the run.
func (k *addon) startEstimator(ctx context.Context, m *member) (err error) {
	const name = components.KarmadaSchedulerEstimator
	d, err := k.describe(name, nil,
		"--cluster-name="+m.Name(), "--server-port="+control.WebhookPort, "--grpc-client-ca-file="+k.run.Files.CA,
		"--grpc-auth-cert-file="+k.run.Files.Cert, "--grpc-auth-key-file="+k.run.Files.Key,
		"--metrics-bind-address="+control.Address, "--health-probe-bind-address=0")
	if err != nil {
		return err
	}
	d.Name, d.Status = m.Plan.Label(name), "http://"+control.Address+"/metrics"
	d.Client = gateway.Client{Identity: m.link.client().Identity, AllWatches: true}
	var listening atomic.Bool
	keep := d.Read
	d.ReliesOn, d.Read = []string{listens}, func(line []byte) bool {
		if bytes.Contains(line, []byte(listens)) {
			listening.Store(true)
			k.run.Changed.Fire()
		}
		return keep(line)
	}
	if m.estimator, err = m.Start(d); err != nil {
		return err
	}
	if err := m.Until(ctx, control.YetTo(d.Name, "start"), listening.Load); err != nil {
		return err
	}
	_, err = k.controlPlane.Client.CoreV1().Services(systemNamespace).Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name + "-" + m.Name()},
		Spec: corev1.ServiceSpec{
			Type: corev1.ServiceTypeExternalName, ExternalName: process.Loopback,
			Ports: []corev1.ServicePort{{Port: estimatorPort, TargetPort: intstr.Parse(m.estimator.Expand(control.WebhookPort))}},
		},
	}, metav1.CreateOptions{})
	return err
}

// The estimator logs the first once it has its member's nodes and Pods, and the scheduler the second for each estimator.
const (
	listens   = "Listening port: "
	connected = ") has been established."
)

// estimatorArgs are the scheduler's. It decides without an estimator that is slow, so none is.
func (k *addon) estimatorArgs() ([]string, error) {
	if !k.topology.Karmada.SchedulerEstimator {
		return nil, nil
	}
	pair, err := k.run.Authority.Client(components.KarmadaScheduler)
	if err != nil {
		return nil, err
	}
	cert, key, err := k.writePair(components.KarmadaScheduler, pair)
	return []string{
		"--enable-scheduler-estimator", "--scheduler-estimator-timeout=1h", "--scheduler-estimator-ca-file=" + k.run.Files.CA,
		"--scheduler-estimator-cert-file=" + cert, "--scheduler-estimator-key-file=" + key,
	}, err
}

func (k *addon) estimators() (all []*control.Program) {
	for _, m := range k.members {
		if m.estimator != nil {
			all = append(all, m.estimator)
		}
	}
	return all
}
