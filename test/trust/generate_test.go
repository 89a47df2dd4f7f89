package trust_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// generator writes a scenario with no expectation, and no timer that could change anything later.
type generator struct {
	*rand.Rand
	// nodes, workloads and objects are what a later step can name.
	nodes, workloads, objects []string
	made                      int
	// stock leaves out what takes a storage or a device driver, or would never rest on real kubelets.
	stock bool
}

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }

// take removes one of the names, unless it is the last.
func (g *generator) take(names *[]string) (string, bool) {
	if len(*names) < 2 {
		return "", false
	}
	i := g.IntN(len(*names))
	name := (*names)[i]
	*names = slices.Delete(*names, i, i+1)
	return name, true
}

func (g *generator) name(prefix string) string {
	g.made++
	return fmt.Sprint(prefix, g.made)
}

func (g *generator) node() string {
	name := g.name("n")
	g.nodes = append(g.nodes, name)
	return fmt.Sprintf("{name: %s, labels: {topology.kubernetes.io/zone: %s}, taints: [%s]}",
		name, g.pick("a", "b"), g.pick("", "", "", `"x=y:NoSchedule"`))
}

func (g *generator) object(apiVersion, kind, name, fields string) string {
	g.objects = append(g.objects, kind+"/"+name)
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}", apiVersion, kind, name, fields)
}

const claimSpec = "{storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"

// needed are objects that the workloads use. Each may be there from the start, come later, or never.
func (g *generator) needed() []func() string {
	const request = "{devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}"
	const dra = "resource.k8s.io/v1"
	first := g.nodes[0]
	all := []func() string{
		func() string { return g.object("v1", "Secret", "login", "type: Opaque") },
		func() string { return g.object("v1", "PersistentVolumeClaim", "data", "spec: "+claimSpec) },
		func() string { return g.object(dra, "ResourceClaim", "gpu", "spec: "+request) },
		func() string { return g.object(dra, "ResourceClaimTemplate", "gpu", "spec: {spec: "+request+"}") },
		func() string {
			return g.object(dra, "ResourceSlice", "gpus",
				"spec: {driver: example.com, nodeName: "+first+", pool: {name: p, resourceSliceCount: 1}, devices: [{name: a}, {name: b}]}")
		},
	}
	if g.stock {
		return all[:2]
	}
	return all
}

// limit is a quota, a disruption budget, or a policy that refuses one sort of request.
func (g *generator) limit() string {
	name := g.name("limit")
	switch g.IntN(4) {
	case 0:
		hard := g.pick("pods: 3", "pods: 6", "persistentvolumeclaims: 1", "count/replicasets.apps: 1")
		return g.object("v1", "ResourceQuota", name, "spec: {hard: {"+hard+"}}")
	case 1:
		return g.object("policy/v1", "PodDisruptionBudget", name, "spec: {"+g.pick("minAvailable: 2", "maxUnavailable: 1")+", selector: {}}")
	}
	verb, resource, _ := strings.Cut(g.pick("CREATE pods", "UPDATE pods", "DELETE pods", "CREATE pods/binding", "CREATE pods/eviction",
		"UPDATE pods/status", "CREATE replicasets", "UPDATE replicasets", "UPDATE replicasets/status", "UPDATE jobs/status",
		"CREATE controllerrevisions", "CREATE persistentvolumeclaims", "UPDATE persistentvolumeclaims", "CREATE persistentvolumes",
		"CREATE resourceclaims", "UPDATE resourceclaims/status"), " ")
	const admission = "admissionregistration.k8s.io/v1"
	rule := fmt.Sprintf(`{apiGroups: ["*"], apiVersions: ["*"], operations: [%s], resources: [%s]}`, verb, resource)
	return g.object(admission, "ValidatingAdmissionPolicy", name,
		"spec: {matchConstraints: {resourceRules: ["+rule+`]}, validations: [{expression: "false"}]}`) + ", " +
		g.object(admission, "ValidatingAdmissionPolicyBinding", name, "spec: {policyName: "+name+", validationActions: [Deny]}")
}

// pod returns the metadata and the spec of a Pod, without their braces.
func (g *generator) pod(app string) (metadata, spec string) {
	term := "{labelSelector: {matchLabels: {tier: any}}, topologyKey: " + g.pick("topology.kubernetes.io/zone", "kubernetes.io/hostname")
	const required = "{requiredDuringSchedulingIgnoredDuringExecution: ["
	rule := g.pick("", "", "nodeSelector: {topology.kubernetes.io/zone: a}, ", "tolerations: [{operator: Exists}], ",
		"priorityClassName: high, ", "affinity: {podAntiAffinity: "+required+term+"}]}}, ", "affinity: {podAffinity: "+required+term+"}]}}, ",
		"topologySpreadConstraints: ["+term+", maxSkew: 1, whenUnsatisfiable: DoNotSchedule}], ")
	need := g.pick("", "", "", "", "readinessGates: [{conditionType: example.com/ready}], ", "os: {name: windows}, ",
		"volumes: [{name: v, secret: {secretName: login}}], ", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], ",
		"volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: "+claimSpec+"}}}], ",
		"resourceClaims: [{name: gpu, resourceClaimName: gpu}], ", "resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}], ")
	if g.stock && (strings.HasPrefix(need, "resourceClaims") || strings.HasPrefix(need, "os")) {
		need = ""
	}
	var mounts string
	if strings.HasPrefix(need, "volumes") {
		mounts = "{name: v, mountPath: /v}"
	}
	sizes := []string{"100m", "1", "3"}
	if g.stock {
		sizes = []string{"100m", "500m", "1500m"}
	}
	metadata = "labels: {tier: any, app: " + app + "}" + g.pick("", "", "", "", ", finalizers: [example.com/hold]")
	return metadata, fmt.Sprintf("%s%scontainers: [{name: main, %s, volumeMounts: [%s], resources: {requests: {cpu: %s}}}]",
		rule, need, `image: "registry.k8s.io/pause:3.10", args: [die]`, mounts, g.pick(sizes...))
}

func (g *generator) workload() string {
	name := g.name("w")
	kind := g.pick("Deployment", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "CronJob", "Pod")
	g.workloads = append(g.workloads, kind+"/"+name)
	metadata, spec := g.pod(name)
	size, selector := fmt.Sprintf("replicas: %d, ", 1+g.IntN(3)), "selector: {matchLabels: {app: "+name+"}}, "
	apiVersion, fields := "apps/v1", size+selector
	switch kind {
	case "Pod":
		return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s, %s}, spec: {%s}}", name, metadata, spec)
	case "Deployment":
		fields += g.pick("", "", "minReadySeconds: 1, ", "strategy: {type: Recreate}, ", "strategy: {rollingUpdate: {maxUnavailable: 1}}, ")
	case "StatefulSet":
		fields += g.pick("", "podManagementPolicy: Parallel, ", "volumeClaimTemplates: [{metadata: {name: own}, spec: "+claimSpec+"}], ")
	case "DaemonSet":
		fields = selector + g.pick("", "minReadySeconds: 1, ", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}, ")
	case "ReplicationController":
		apiVersion, fields = "v1", size
	case "Job", "CronJob":
		apiVersion, spec = "batch/v1", spec+", restartPolicy: Never"
		fields = "parallelism: 2, " + g.pick("backoffLimit: 0, ", "backoffLimit: 2, ", "backoffLimit: 2, podReplacementPolicy: Failed, ",
			"completionMode: Indexed, completions: 3, backoffLimitPerIndex: 0, ")
	}
	body := fmt.Sprintf("{%stemplate: {metadata: {%s}, spec: {%s}}}", fields, metadata, spec)
	if kind == "CronJob" {
		body = `{schedule: "0 0 29 2 *", jobTemplate: {spec: ` + body + "}}"
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: %s}", apiVersion, kind, name, body)
}

// action is empty if the one that was drawn does not suit the scenario so far.
func (g *generator) action(later *[]func() string) string {
	node, workload := g.pick(g.nodes...), g.pick(g.workloads...)
	kind, _, _ := strings.Cut(workload, "/")
	rolls := kind == "Deployment" || kind == "StatefulSet" || kind == "DaemonSet"
	switch action := g.pick("limit", "limit", "workload", "needed", "needed", "delete", "lift", "lift", "scale", "scale", "patch", "restart",
		"label", "taint", "taint", "cordon", "uncordon", "drain", "drain", "addNodes", "removeNodes", "replaceNodes"); {
	case action == "limit":
		return "apply: [" + g.limit() + "]"
	case action == "workload":
		return "apply: [" + g.workload() + "]"
	case action == "needed" && len(*later) > 0:
		object := (*later)[0]()
		*later = (*later)[1:]
		return "apply: [" + object + "]"
	case action == "delete" || action == "lift":
		if name, ok := g.take(map[string]*[]string{"delete": &g.workloads, "lift": &g.objects}[action]); ok {
			return "delete: " + name
		}
	case action == "scale" && (rolls || strings.HasPrefix(kind, "Replica")) && kind != "DaemonSet":
		return fmt.Sprintf("scale: {%s: %d}", workload, g.IntN(5))
	case action == "patch" && rolls:
		return "patch: {" + workload + ": {spec: {template: {spec: {nodeSelector: {topology.kubernetes.io/zone: b}}}}}}"
	case action == "patch" && kind == "Job":
		return "patch: {" + workload + ": {spec: {" + g.pick("suspend: true", "parallelism: 1") + "}}}"
	case action == "restart" && rolls:
		return "restart: " + workload
	case action == "label":
		return "label: {node/" + node + ": topology.kubernetes.io/zone=b}"
	case action == "taint":
		return "taint: {node/" + node + `: "k=v:` + g.pick("NoExecute", "NoExecute", "NoSchedule") + `"}`
	case action == "cordon" || action == "uncordon" || action == "drain":
		return action + ": " + node
	case action == "addNodes":
		return "addNodes: [" + g.node() + "]"
	case action == "removeNodes" || action == "replaceNodes":
		if name, ok := g.take(&g.nodes); ok {
			return action + ": " + name
		}
	}
	return ""
}

// storage is a StorageClass and, where no driver runs, some volumes of it.
func (g *generator) storage() []string {
	const class = "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: %s, volumeBindingMode: %s}"
	mode := g.pick("Immediate", "WaitForFirstConsumer")
	if !g.stock {
		return []string{fmt.Sprintf(class, "disk.example.com", mode)}
	}
	objects := []string{fmt.Sprintf(class, "kubernetes.io/no-provisioner", mode)}
	for size := 1; size <= 3; size++ {
		objects = append(objects, fmt.Sprintf("{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk-%d}, spec: {storageClassName: disk, "+
			"capacity: {storage: %[1]dGi}, accessModes: [ReadWriteOnce], hostPath: {path: /tmp}, nodeAffinity: {required: {nodeSelectorTerms: "+
			"[{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [%s]}]}]}}}}", size, g.pick("a", "b")))
	}
	return objects
}

func generate(seed uint64, stock bool) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), stock: stock}
	var nodes []string
	for range 2 + g.IntN(2) {
		nodes = append(nodes, g.node())
	}
	first := []string{
		"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}",
		"{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}",
	}
	first = append(first, g.storage()...)
	var later []func() string
	for _, object := range g.needed() {
		if g.IntN(4) == 0 {
			later = append(later, object)
		} else {
			first = append(first, object())
		}
	}
	// Of what is there so far, only one thing may be deleted, so that most deletions lift a limit.
	g.objects = g.objects[max(len(g.objects)-1-g.IntN(5), 0):]
	g.objects = g.objects[:min(len(g.objects), 1)]
	if g.IntN(3) == 0 {
		first = append(first, g.limit())
	}
	for range 2 + g.IntN(2) {
		first = append(first, g.workload())
	}
	steps := []string{"apply:\n      - " + strings.ReplaceAll(strings.Join(first, ", "), "}, {apiVersion", "}\n      - {apiVersion")}
	if g.IntN(2) == 0 {
		steps = append(steps, "apply: ["+g.limit()+"]")
	}
	for len(steps) < 5 {
		if action := g.action(&later); action != "" {
			steps = append(steps, action)
		}
	}
	return fmt.Sprintf("apiVersion: landfall.test/v1\nkind: Scenario\nname: seed-%d\ntopology: {nodes: [%s]}\nsteps:\n  - %s\n",
		seed, strings.Join(nodes, ", "), strings.Join(steps, "\n  - "))
}
