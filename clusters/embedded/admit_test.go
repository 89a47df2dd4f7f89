package embedded

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall/landfall/clusters"
)

func TestKubeletRejections(t *testing.T) {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"disk": "ssd"}},
		Status:     corev1.NodeStatus{Allocatable: clusters.DefaultCapacity()},
	}
	pod := func(disk, cpu string, port int32) *corev1.Pod {
		return &corev1.Pod{Spec: corev1.PodSpec{NodeSelector: map[string]string{"disk": disk}, Containers: []corev1.Container{{
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}},
			Ports:     []corev1.ContainerPort{{HostPort: port}},
		}}}}
	}
	neighbours := []*corev1.Pod{pod("ssd", "3", 80)}
	for want, candidate := range map[string]*corev1.Pod{
		"": pod("ssd", "1", 81), "OutOfcpu": pod("ssd", "1001m", 0), "NodeAffinity": pod("hdd", "0", 0), "NodePorts": pod("ssd", "0", 80),
	} {
		if got := rejection(candidate, node, neighbours); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}
