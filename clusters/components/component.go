// Package components keeps the real programs that Landfall runs. It builds them from their Go modules on first
// use, or takes them from a folder of binaries, and caches them.
package components

// Component is an upstream project whose programs Landfall runs.
type Component string

// The components.
const (
	Kubernetes Component = "kubernetes"
	Etcd       Component = "etcd"
	Kwok       Component = "kwok"
	Karmada    Component = "karmada"
	Kyverno    Component = "kyverno"
)

// The versions used when none is asked for.
const (
	DefaultKubernetes = "1.36.8"
	DefaultEtcd       = "3.6.18"
	DefaultKwok       = "0.8.0"
	DefaultKarmada    = "1.19.2"
	DefaultKyverno    = "1.19.1"
)

// The names of the programs, which are also their file names in a folder of binaries.
const (
	EtcdProgram = "etcd"
	KwokProgram = "kwok"

	KubeAPIServer         = "kube-apiserver"
	KubeControllerManager = "kube-controller-manager"
	KubeScheduler         = "kube-scheduler"
	Kubeadm               = "kubeadm"
	Kubelet               = "kubelet"
	Kubectl               = "kubectl"

	KarmadaAggregatedAPIServer = "karmada-aggregated-apiserver"
	KarmadaWebhook             = "karmada-webhook"
	KarmadaControllerManager   = "karmada-controller-manager"
	KarmadaScheduler           = "karmada-scheduler"
	KarmadaSchedulerEstimator  = "karmada-scheduler-estimator"

	KyvernoProgram              = "kyverno"
	KyvernoReportsController    = "kyverno-reports-controller"
	KyvernoBackgroundController = "kyverno-background-controller"
)
