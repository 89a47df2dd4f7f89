package judge

import (
	"encoding/json"
	"reflect"

	apiextensionsv1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// customSchema is the part of a CRD's schema for one field. It is nil where any content is allowed.
type customSchema = apiextensionsv1.JSONSchemaProps

func readSchema(text json.RawMessage) *customSchema {
	var schema customSchema
	if json.Unmarshal(text, &schema) != nil {
		return nil
	}
	schema.XEmbeddedResource = true
	return &schema
}

// describe fills in what the schema of the field above says of this one.
func (f *field) describe(parent *customSchema, name string) {
	property, listed := parent.Properties[name]
	additional := ptr.Deref(parent.AdditionalProperties, apiextensionsv1.JSONSchemaPropsOrBool{})
	switch {
	case parent.XEmbeddedResource && name == "metadata":
		f.goType = reflect.TypeFor[metav1.ObjectMeta]()
	case parent.XEmbeddedResource && (name == "apiVersion" || name == "kind"):
	case listed:
		f.schema = &property
	case additional.Allows || additional.Schema != nil:
		f.schema = additional.Schema
	default:
		f.misspelt = !ptr.Deref(parent.XPreserveUnknownFields, false)
	}
}
