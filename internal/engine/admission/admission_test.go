package admission

import (
	"errors"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/engine/api"
)

func by(webhook string) string { return `admission webhook "` + webhook + `" denied the request: ` }

var refusals = []struct {
	name, message string
	want          []result.Denial
}{
	{
		"rules of several policies",
		by("validate.kyverno.svc-fail") + "\n\nresource Pod/default/a was blocked due to the following policies \n\n" +
			"team:\n  a: 'validation error: it''s\n    missing'\n  b: |-\n    two\n    lines\n\"123\":\n  \"no\": plain\n",
		[]result.Denial{{Policy: "123", Rule: "no", Message: "plain"}, {Policy: "team", Rule: "a", Message: "validation error: it's missing"}, {Policy: "team", Rule: "b", Message: "two\nlines"}},
	},
	{
		"validating policies", by("vpol.validate.kyverno.svc-fail") + "Policy b failed: one; two; Policy a error: no such key",
		[]result.Denial{{Policy: "a", Message: "no such key"}, {Policy: "b", Message: "one; two"}},
	},
	{
		"mutating policies", by("mpol.validate.kyverno.svc-fail") + "Resource: default/a, Kind: Pod, Errors: [Policy a: bad [0] Policy b: worse]",
		[]result.Denial{{Policy: "a", Message: "bad [0]"}, {Policy: "b", Message: "worse"}},
	},
	{
		"mutate rule", by("mutate.kyverno.svc-fail") + "mutation policy a error: failed to apply policy a rules [copy: no such key: b]",
		[]result.Denial{{Policy: "a", Rule: "copy", Message: "no such key: b"}},
	},
	{
		"rejected policy", by("validate-policy.kyverno.svc") + "spec.rules[0]: bad; Policy a failed: quoted",
		[]result.Denial{{Policy: "validate-policy.kyverno.svc", Message: "spec.rules[0]: bad; Policy a failed: quoted"}},
	},
	{"another webhook", by("a.example.com") + "Policy a failed: no", []result.Denial{{Policy: "a.example.com", Message: "Policy a failed: no"}}},
	{"silent webhook", `admission webhook "a.example.com" denied the request without explanation`, []result.Denial{{Policy: "a.example.com"}}},
	{
		"validating admission policy", `pods "a" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no`,
		[]result.Denial{{Policy: "p", Rule: "b", Message: "no"}},
	},
	{"mutating admission policy", `policy "p" denied request: failed to configure policy`, []result.Denial{{Policy: "p", Message: "failed to configure policy"}}},
	{
		"pod security", `pods "a" is forbidden: violates PodSecurity "baseline:latest": host namespaces`,
		[]result.Denial{{Policy: "PodSecurity", Rule: "baseline", Message: `violates PodSecurity "baseline:latest": host namespaces`}},
	},
	{"quota", `pods "a-" is forbidden: exceeded quota: small, requested: pods=1`, []result.Denial{{Policy: "small", Message: "exceeded quota: small, requested: pods=1"}}},
	{
		"limit range", `pods "a" is forbidden: [minimum cpu usage per Container is 1, but request is 0]`,
		[]result.Denial{{Policy: "LimitRange", Message: "[minimum cpu usage per Container is 1, but request is 0]"}},
	},
	{"missing account", `pods "a" is forbidden: error looking up service account default/b`, nil},
	{"quoted denial", `Pod "a" is invalid: metadata.labels: Invalid value: "` + by("a") + `"`, nil},
}

func TestDenials(t *testing.T) {
	for _, test := range refusals {
		if difference := cmp.Diff(test.want, Denials(test.message)); difference != "" {
			t.Errorf("%s: %s", test.name, difference)
		}
	}
}

func FuzzDenials(f *testing.F) {
	for _, test := range refusals {
		f.Add(test.message)
	}
	f.Fuzz(func(t *testing.T, reason string) {
		if len(Denials(by("validate.kyverno.svc-fail")+reason)) == 0 {
			t.Error("a webhook's denial was lost")
		}
	})
}

func TestRead(t *testing.T) {
	status := func(code int32, message string) error {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
	}
	for _, test := range []struct {
		err error
		// want is empty if there is no verdict.
		want result.Verdict
	}{
		{nil, result.Admitted},
		{status(http.StatusInternalServerError, by("a")+"no"), result.Denied},
		{status(http.StatusUnprocessableEntity, `Pod "a" is invalid`), result.Invalid},
		{status(http.StatusInternalServerError, `Internal error occurred: failed calling webhook "a": refused`), ""},
		{status(http.StatusForbidden, `pods "a" is forbidden: status unknown for quota: small, resources: pods`), ""},
		{errors.New("connection reset"), ""},
	} {
		request, err := Read(result.Request{}, api.Reply{Err: test.err})
		if (err != nil) != (test.want == "") || err == nil && request.Verdict != test.want {
			t.Errorf("%v: got %s and %v, want %q", test.err, request.Verdict, err, test.want)
		}
	}
}
