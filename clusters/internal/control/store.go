package control

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// Store implements [clusters.Cluster].
func (c *Cluster) Store(ctx context.Context, resource schema.GroupResource, object metav1.Object) error {
	key := journal.ResourceOf(resource).Key(object.GetNamespace(), object.GetName())
	object.SetUID(uuid.NewUUID())
	object.SetCreationTimestamp(metav1.Now())
	earlier := c.Journal.Entry(key)
	if earlier != nil {
		object.SetUID(earlier.Object().GetUID())
	}
	value, err := journal.Encode(object.(runtime.Object))
	if err != nil {
		return err
	}
	err = c.Journal.Write(ctx, journal.Write{Key: key, Value: value})
	if err != nil {
		return err
	}
	return c.Journal.Sync(ctx)
}
