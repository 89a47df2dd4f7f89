// Package builtin knows the kinds that client-go has types for. client-go's own scheme will not do:
// it is a global variable, to which Helm and the users' programs add other kinds.
package builtin

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// Scheme has client-go's types and no others. It must not be changed.
var Scheme = sync.OnceValue(func() *runtime.Scheme {
	own := runtime.NewScheme()
	utilruntime.Must(scheme.AddToScheme(own))
	return own
})

// StableAPIs lists what every cluster serves, as GROUP/VERSION and GROUP/VERSION/KIND, in order.
var StableAPIs = sync.OnceValue(func() []string {
	apis := []string{
		"apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1/CustomResourceDefinition",
		"apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService",
	}
	for kind := range Scheme().AllKnownTypes() {
		if strings.Trim(kind.Version, "v0123456789") == "" {
			apis = append(apis, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
})
