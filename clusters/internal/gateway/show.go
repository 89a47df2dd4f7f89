package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// Show adds events about objects that are not stored to a client's watch in JSON. Nobody else sees them.
func (g *Gateway) Show(
	ctx context.Context, client string, resource journal.Resource, kind watch.EventType, objects ...*unstructured.Unstructured,
) error {
	var failure error
	err := g.changed.Until(ctx, func() bool {
		s := g.streamOf(client, func(key streamKey) bool { return key.resource == resource })
		if s == nil {
			return false
		}
		s.order.Lock()
		defer s.order.Unlock()
		var lines []byte
		for _, object := range objects {
			// The informer resumes from the last version that it saw, so that must be a real one.
			object.SetResourceVersion(strconv.FormatInt(s.delivered.Revision, 10))
			var line []byte
			line, failure = json.Marshal(metav1.WatchEvent{Type: string(kind), Object: runtime.RawExtension{Object: object}})
			if failure != nil {
				return true
			}
			lines = append(append(lines, line...), '\n')
		}
		// A watch that has just ended is opened again.
		return s.send(lines) == nil
	})
	return errors.Join(err, failure)
}
