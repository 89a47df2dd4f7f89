package embedded

import (
	"cmp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/journal/journaltest"
	"github.com/landfall/landfall/clusters/internal/signal"
)

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)}
}

// bind stores a Pod that names its node, which is "a" unless the spec says otherwise.
func bind(t *testing.T, j *journal.Journal, name, spec string) *corev1.Pod {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: named(name)}
	if err := yaml.UnmarshalStrict([]byte(spec), &pod.Spec); err != nil {
		t.Fatal(err)
	}
	pod.Spec.NodeName = cmp.Or(pod.Spec.NodeName, "a")
	journaltest.Store(t, j, journal.Pods, pod)
	return pod
}

func TestAdmission(t *testing.T) {
	for spec, want := range map[string]string{
		`{containers: [{resources: {requests: {cpu: 1}}, ports: [{hostPort: 81}]}]}`:    "",
		`{containers: [{resources: {requests: {cpu: 1001m}}}]}`:                         "OutOfcpu",
		`{containers: [{resources: {requests: {example.com/licence: 1}}}]}`:             "",
		`{containers: [{resources: {requests: {hugepages-2Mi: 2Mi}}}]}`:                 "OutOfhugepages-2Mi",
		`{nodeSelector: {disk: hdd}}`:                                                   "NodeAffinity",
		`{initContainers: [{restartPolicy: Always, ports: [{hostPort: 80}]}]}`:          "NodePorts",
		`{securityContext: {sysctls: [{name: net/ipv4/tcp_syncookies, value: "1"}]}}`:   "",
		`{securityContext: {sysctls: [{name: net.core.somaxconn, value: "1"}]}}`:        "SysctlForbidden",
		`{securityContext: {sysctls: [{name: net.ipv4.tcp_rmem, value: "4096 4096"}]}}`: "SysctlForbidden",
		`{os: {name: windows}}`: "PodOSNotSupported",
	} {
		j := journaltest.Open(t, &signal.Signal{})
		journaltest.Store(t, j, journal.Nodes, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "a"}, Status: corev1.NodeStatus{Allocatable: clusters.DefaultCapacity()},
		})
		// Of its neighbours, only one came earlier and was admitted.
		bind(t, j, "first", `{containers: [{resources: {requests: {cpu: 3}}, ports: [{hostPort: 80}]}]}`)
		bind(t, j, "rejected", `{containers: [{resources: {requests: {cpu: 3}}}]}`)
		pod := bind(t, j, "pod", spec)
		bind(t, j, "later", `{containers: [{resources: {requests: {cpu: 1}}}]}`)
		if got := admit(j, 31, pod); got.reason != want {
			t.Errorf("%s: want %q, got %v", spec, want, got)
		}
	}
}

func TestWhatKeepsAPodFromStarting(t *testing.T) {
	const mounts = `containers: [{name: c, volumeMounts: [{name: v}]}]`
	claim := func(name string) string {
		return mounts + `, volumes: [{name: v, persistentVolumeClaim: {claimName: ` + name + `}}]`
	}
	j := journaltest.Open(t, &signal.Signal{})
	journaltest.Store(t, j, secrets, &corev1.Secret{ObjectMeta: named("login"), Data: map[string][]byte{"user": nil}})
	journaltest.Store(t, j, csiDrivers, &storagev1.CSIDriver{
		ObjectMeta: metav1.ObjectMeta{Name: "files"}, Spec: storagev1.CSIDriverSpec{AttachRequired: new(false)},
	})
	for name, mode := range map[string]corev1.PersistentVolumeAccessMode{
		"disk": corev1.ReadWriteOnce, "files": corev1.ReadWriteOnce, "shared": corev1.ReadWriteMany,
	} {
		volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}}
		volume.Spec.AccessModes, volume.Spec.CSI = []corev1.PersistentVolumeAccessMode{mode}, &corev1.CSIPersistentVolumeSource{Driver: name}
		journaltest.Store(t, j, journal.Volumes, volume)
		bound := corev1.PersistentVolumeClaimSpec{VolumeName: name}
		journaltest.Store(t, j, journal.Claims, &corev1.PersistentVolumeClaim{ObjectMeta: named(name), Spec: bound})
		bind(t, j, "holder-of-"+name, `{nodeName: b, `+claim(name)+`}`)
	}
	for spec, want := range map[string]string{
		mounts + `, volumes: [{name: v, secret: {secretName: login}}]`:                          "",
		mounts + `, volumes: [{name: v, secret: {secretName: other}}]`:                          `secret "other" not found`,
		mounts + `, volumes: [{name: v, secret: {secretName: other, optional: true}}]`:          "",
		mounts + `, volumes: [{name: unused, secret: {secretName: other}}]`:                     "",
		mounts + `, volumes: [{name: v, secret: {secretName: login, items: [{key: word}]}}]`:    `no key "word"`,
		mounts + `, volumes: [{name: v, projected: {sources: [{configMap: {name: login}}]}}]`:   `configmap "login" not found`,
		`initContainers: [{envFrom: [{configMapRef: {name: settings}}]}]`:                       "CreateContainerConfigError",
		`containers: [{env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: user}}}]}]`: "",
		`containers: [{env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: word}}}]}]`: `no key "word"`,
		claim("disk"):                   "attached to b",
		claim("disk") + ", nodeName: b": "",
		claim("files"):                  "",
		claim("shared"):                 "",
		claim("none"):                   `"none" not found`,
	} {
		if got := setUpProblem(j, bind(t, j, "pod", "{"+spec+"}")); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: want %q, got %q", spec, want, got)
		}
	}
}
