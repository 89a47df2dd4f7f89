package gateway

import (
	"testing"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/landfall/landfall/clusters/internal/journal"
)

func TestAmendSetsFieldsAndKeepsUnknownOnes(t *testing.T) {
	g := gomega.NewWithT(t)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: "shop"}, Status: corev1.PodStatus{NominatedNodeName: "a"}}
	stored, err := journal.Encode(pod)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	stored, err = Amend(stored, Path{2, 999}.Set("of a later version"))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	started := metav1.Unix(7, 0)
	at, err := started.Marshal()
	g.Expect(err).NotTo(gomega.HaveOccurred())

	amended, err := Amend(stored, Name.Set("twin"), UID.Set("1"), ResourceVersion.Set("2"), NodeName.Set("b"),
		PreemptionPolicy.Set("Never"), NominatedNode.Set(""), StartTime.Set(string(at)))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(string(amended)).To(gomega.ContainSubstring("of a later version"))
	var got corev1.Pod
	_, _, err = scheme.Codecs.UniversalDeserializer().Decode(amended, nil, &got)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(got.ObjectMeta).To(gomega.Equal(metav1.ObjectMeta{Name: "twin", Namespace: "shop", UID: "1", ResourceVersion: "2"}))
	g.Expect(got.Spec).To(gomega.Equal(corev1.PodSpec{NodeName: "b", PreemptionPolicy: new(corev1.PreemptNever)}))
	g.Expect(got.Status).To(gomega.Equal(corev1.PodStatus{StartTime: &started}))
}
