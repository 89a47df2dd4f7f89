package gateway

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
)

// event is one event of a watch. What is no object, such as an error, has empty metadata.
type event struct {
	Type   watch.EventType
	Object metav1.PartialObjectMetadata
	// frame is the event as it was sent. It is valid until the next one is read.
	frame []byte
	// message is the object, if it came in protobuf.
	message []byte
}

func protobufEvents(in io.Reader) func() (event, error) {
	var frame bytes.Buffer
	frames := protobuf.LengthDelimitedFramer.NewFrameReader(io.NopCloser(io.TeeReader(bufio.NewReader(in), &frame)))
	decoder := streaming.NewDecoder(frames, protobuf.NewRawSerializer(scheme.Scheme, scheme.Scheme))
	return func() (event, error) {
		frame.Reset()
		var sent metav1.WatchEvent
		_, _, err := decoder.Decode(nil, &sent)
		e := event{Type: watch.EventType(sent.Type), frame: frame.Bytes()}
		var envelope runtime.Unknown
		if envelope.Unmarshal(bytes.TrimPrefix(sent.Object.Raw, []byte("k8s\x00"))) == nil {
			e.message = envelope.Raw
			_ = e.Object.Unmarshal(e.message)
		}
		return e, err
	}
}

// jsonEvents relies on the API server's writing one event a line.
func jsonEvents(in io.Reader) func() (event, error) {
	lines := bufio.NewReader(in)
	return func() (e event, err error) {
		if e.frame, err = lines.ReadBytes('\n'); err == nil {
			_ = json.Unmarshal(e.frame, &e)
		}
		return e, err
	}
}
