package redact

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/landfall/landfall/harness/result"
)

func TestNoFormOfAValueSurvives(t *testing.T) {
	var secrets Secrets
	secrets.Learn([]byte(`{"data":{"a":"aHVudGVyMg=="},"stringData":{"b":"first-line\nsay \"quoted\"","c":"true","e":{"password":["nested-one",20270104]},"d":"x"}}`))
	leak := "nested-one 20270104 hunter2 aHVudGVyMg== first-line say \"quoted\""
	quoted, _ := json.Marshal(leak)
	original := result.Observation{
		Requests: []result.Request{{
			Message: leak, Warnings: []string{leak}, Denials: []result.Denial{{Message: leak}}, Mutations: []result.Mutation{{After: quoted}},
		}},
		Clusters: []result.Cluster{{
			Workloads: []result.Workload{{Refused: leak}}, Reports: []result.PolicyResult{{Message: leak}},
			Pods: []result.Pod{{Message: leak, NodeRules: leak}},
			Objects: []result.Object{
				{ID: result.ObjectID{Kind: "Secret"}, Content: []byte(`{"data":{"d":"eA=="}}`)},
				{ID: result.ObjectID{Kind: "ConfigMap"}, Content: []byte(`{"immutable":true,"copy":` + string(quoted) + `}`)},
			},
		}},
	}
	clean, err := json.Marshal(secrets.Observation(original))
	if err != nil {
		t.Fatal(err)
	}
	for _, value := range []string{"nested-one", "20270104", "hunter2", "aHVudGVyMg", "first-line", "quoted", "eA=="} {
		if strings.Contains(string(clean), value) {
			t.Errorf("%s is in %s", value, clean)
		}
	}
	if original.Requests[0].Message != leak {
		t.Error("the original, which is still to be judged, was changed")
	}
}
