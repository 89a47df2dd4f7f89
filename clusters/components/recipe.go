package components

import (
	"fmt"
	"slices"
	"strings"
)

// recipe says how a component is made from its Go module.
type recipe struct {
	module         string
	defaultVersion string
	programs       []program
	assets         []string // files and folders, relative to the module's root
	// stamps returns the linker's name=value pairs that make the programs report this version.
	stamps func(version string) []string
}

type program struct {
	name string
	dir  string // the main package, relative to the module's root
	// versionArgs make the program print its version. Without them it is read from the build information.
	versionArgs []string
	onRequest   bool // left out of a default install
}

const kyvernoVersionSymbol = "github.com/kyverno/kyverno/pkg/version.BuildVersion"

var (
	versionFlag    = []string{"--version"}
	versionCommand = []string{"version"}
)

var recipes = map[Component]recipe{
	Etcd: {
		module:         "go.etcd.io/etcd/server/v3",
		defaultVersion: DefaultEtcd,
		programs:       []program{{name: EtcdProgram, versionArgs: versionFlag}},
		stamps:         func(string) []string { return nil }, // its version is in its source
	},
	Kubernetes: {
		module:         "k8s.io/kubernetes",
		defaultVersion: DefaultKubernetes,
		programs: []program{
			{name: KubeAPIServer, dir: "cmd/kube-apiserver", versionArgs: versionFlag},
			{name: KubeControllerManager, dir: "cmd/kube-controller-manager", versionArgs: versionFlag},
			{name: KubeScheduler, dir: "cmd/kube-scheduler", versionArgs: versionFlag},
			{name: Kubelet, dir: "cmd/kubelet", versionArgs: versionFlag, onRequest: true},
			{name: Kubeadm, dir: "cmd/kubeadm", versionArgs: []string{"version", "--output=short"}, onRequest: true},
			{name: Kubectl, dir: "cmd/kubectl", versionArgs: []string{"version", "--client"}, onRequest: true},
		},
		stamps: kubernetesStamps,
	},
	Kwok: {
		module:         "sigs.k8s.io/kwok",
		defaultVersion: DefaultKwok,
		programs:       []program{{name: KwokProgram, dir: "cmd/kwok", versionArgs: versionFlag}},
		assets:         []string{"kustomize/stage"},
		stamps:         func(v string) []string { return []string{"sigs.k8s.io/kwok/pkg/consts.Version=" + v} },
	},
	Karmada: {
		module:         "github.com/karmada-io/karmada",
		defaultVersion: DefaultKarmada,
		programs: []program{
			{name: KarmadaAggregatedAPIServer, dir: "cmd/aggregated-apiserver", versionArgs: versionCommand},
			{name: KarmadaWebhook, dir: "cmd/webhook", versionArgs: versionCommand},
			{name: KarmadaControllerManager, dir: "cmd/controller-manager", versionArgs: versionCommand},
			{name: KarmadaScheduler, dir: "cmd/scheduler", versionArgs: versionCommand},
			{name: KarmadaSchedulerEstimator, dir: "cmd/scheduler-estimator", versionArgs: versionCommand, onRequest: true},
		},
		assets: []string{"charts/karmada/_crds", "artifacts/deploy"},
		stamps: func(v string) []string {
			return []string{"github.com/karmada-io/karmada/pkg/version.gitVersion=v" + v}
		},
	},
	Kyverno: {
		module:         "github.com/kyverno/kyverno",
		defaultVersion: DefaultKyverno,
		programs: []program{
			{name: KyvernoProgram, dir: "cmd/kyverno"},
			{name: KyvernoReportsController, dir: "cmd/reports-controller"},
			{name: KyvernoBackgroundController, dir: "cmd/background-controller"},
		},
		assets: []string{"config/install-latest-testing.yaml", "charts"},
		stamps: func(v string) []string { return []string{kyvernoVersionSymbol + "=v" + v} },
	},
}

func kubernetesStamps(version string) []string {
	major, minor := majorAndMinor(version)
	var stamps []string
	for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		stamps = append(stamps, pkg+".gitVersion=v"+version, pkg+".gitMajor="+major, pkg+".gitMinor="+minor)
	}
	return stamps
}

// All lists the components, those that every cluster needs first.
func All() []Component {
	return []Component{Etcd, Kubernetes, Kwok, Karmada, Kyverno}
}

// Check returns an error that lists the components unless c is one of them.
func (c Component) Check() error {
	if _, ok := recipes[c]; ok {
		return nil
	}
	var names []string
	for _, known := range All() {
		names = append(names, string(known))
	}
	return fmt.Errorf("unknown component %q: the components are %s", c, strings.Join(names, ", "))
}

// DefaultVersion is the version used when none is asked for.
func (c Component) DefaultVersion() string { return recipes[c].defaultVersion }

// DefaultPrograms lists the programs that a default install holds.
func (c Component) DefaultPrograms() []string {
	var names []string
	for _, p := range recipes[c].programs {
		if !p.onRequest {
			names = append(names, p.name)
		}
	}
	return names
}

func (c Component) checkPrograms(names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(recipes[c].programs, func(p program) bool { return p.name == name }) {
			return fmt.Errorf("%s has no program named %q", c, name)
		}
	}
	return nil
}
