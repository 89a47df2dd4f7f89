package scenario

import (
	"strings"
	"testing"
)

const (
	webhook = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: w}, " +
		"webhooks: [{clientConfig: {service: {name: s}}}]}"
	million = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 1000000}}"
)

func TestBadRealInput(t *testing.T) {
	inFolder(t, map[string]string{"pod.yaml": pod, "c/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "c/templates/a.yaml": pod})
	for step, message := range map[string]string{
		"apply: " + webhook:                                         `"assume: [webhooks]"`,
		"apply: " + million:                                         "the limit is 50000",
		"scale: {deploy/web: 50001}":                                "the limit is 50000",
		"patch: {job/web: {spec: {parallelism: 50001}}}":            "the limit is 50000",
		"scale: {deploy/web: max}":                                  "max is for an autoscaler",
		"scale: {hpa/web: 3}":                                       "scaled to min or max",
		"restart: deploy/web, subresource: status":                  "goes with patch",
		"patch: {pod/p: {a: b}}, subresource: staus":                `did you mean "status"?`,
		"apply: {chart: pod.yaml}":                                  "neither a folder with a Chart.yaml",
		"apply: {chart: c, value: {a: b}}":                          `did you mean "values"?`,
		"apply: {chart: c, values: gone.yaml}":                      "cannot read gone.yaml",
		"apply: {chart: c, version: 1.0.0}":                         "add repo",
		"expect: [{pods: deploy/web, with: {pods: all, by: disk}}]": "not all",
	} {
		refused(t, text("s", single, "{"+step+"}", holds), "f:6:", message)
	}
	refused(t, text("s", "{assume: [kind]}", holds), "f:4:", `did you mean "kinds"?`)
	byURL := strings.Replace(webhook, "service: {name: s}", "url: 'https://a.invalid'", 1)
	refused(t, text("s", "{assume: [webhooks]}", "apply: "+byURL, holds), "f:6:", "remove it, or pass --allow-outside")
}

func TestTooManyReplicasMayBeSentToBeRefused(t *testing.T) {
	_, err := read(text("s", single, "{apply: "+million+", expect: [{admission: deploy/web, verdict: denied}]}"), Options{})
	if err != nil {
		t.Error(err)
	}
}
