package kyverno

import (
	"context"
	"fmt"
	"maps"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/pki"
)

const (
	caSecret  = "kyverno-svc.kyverno.svc.kyverno-tls-ca"
	tlsSecret = "kyverno-svc.kyverno.svc.kyverno-tls-pair"
)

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
