// Package suites_test runs every shipped scenario, and the specs written in Go, with Ginkgo.
package suites_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2" //nolint:revive,staticcheck // Ginkgo is made to be dot-imported.
	. "github.com/onsi/gomega"    //nolint:revive,staticcheck // So is Gomega.

	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/specs"
)

var suite *specs.Suite

func TestSuites(t *testing.T) {
	suite = specs.New(t, harness.Options{}).Scenarios(".")
	RegisterFailHandler(Fail)
	RunSpecs(t, "Landfall's suites")
}
