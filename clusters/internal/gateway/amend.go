package gateway

import (
	"bytes"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/runtime"
)

// Path leads to a field of a Pod's protobuf message.
type Path []protowire.Number

// The fields that Landfall reads or sets.
var (
	Name             = Path{1, 1}
	UID              = Path{1, 5}
	ResourceVersion  = Path{1, 6}
	NodeName         = Path{2, 10}
	PreemptionPolicy = Path{2, 31}
	StartTime        = Path{3, 7}
	NominatedNode    = Path{3, 11}
)

func (p Path) in(message []byte) []byte {
	for _, number := range p {
		message = field(message, number)
	}
	return message
}

func field(message []byte, want protowire.Number) []byte {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		if number == want && kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tag:])
			return value
		}
		message = message[size:]
	}
	return nil
}

// Amendment is a message that has one field.
type Amendment []byte

// Set gives the field a text, or an encoded message.
func (p Path) Set(value string) Amendment {
	message := []byte(value)
	for _, number := range slices.Backward(p) {
		message = protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), message)
	}
	return message
}

// Amend changes fields of a stored object without decoding it, which would drop the fields of other
// versions of Kubernetes. In protobuf, a message that follows another is merged into it.
func Amend(stored []byte, amendments ...Amendment) ([]byte, error) {
	const magic = "k8s\x00"
	var envelope runtime.Unknown
	if err := envelope.Unmarshal(bytes.TrimPrefix(stored, []byte(magic))); err != nil {
		return nil, err
	}
	for _, amendment := range amendments {
		envelope.Raw = append(envelope.Raw, amendment...)
	}
	encoded, err := envelope.Marshal()
	return append([]byte(magic), encoded...), err
}
