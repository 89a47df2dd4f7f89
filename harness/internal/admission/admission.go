// Package admission reads the API server's answers: who refused a request, and why.
package admission

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/landfall/landfall/harness/internal/api"
	"github.com/landfall/landfall/harness/result"
)

// Read fills in a request's answer. It returns an error if there was no real one, as when a
// webhook cannot be reached.
func Read(request result.Request, reply api.Reply) (result.Request, error) {
	request.Operation, request.Warnings, request.Verdict = reply.Operation, reply.Warnings, result.Admitted
	if reply.Err == nil {
		return request, nil
	}
	request.Message, request.Verdict = reply.Err.Error(), result.Invalid
	if unknown := new(api.UnknownKindError); errors.As(reply.Err, &unknown) {
		request.NotServed = true
		return request, nil
	}
	var refusal apierrors.APIStatus
	if !errors.As(reply.Err, &refusal) {
		return request, reply.Err
	}
	status := refusal.Status()
	if request.Denials = Denials(status.Message); len(request.Denials) > 0 {
		request.Verdict = result.Denied
		return request, nil
	}
	if status.Code >= http.StatusInternalServerError || status.Code == http.StatusTooManyRequests ||
		status.Code == http.StatusUnauthorized || strings.Contains(status.Message, "failed calling webhook") {
		return request, fmt.Errorf("no verdict on %s: %w", request.Object, reply.Err)
	}
	return request, nil
}

// Each pattern starts where the API server's own words do, so that a value quoted in a
// validation error cannot pass for a denial.
const forbidden = `(?s)^[^ ]+ (?:"[^"]*" )?is forbidden: `

var deniers = []struct {
	pattern *regexp.Regexp
	// policy and rule are templates for the pattern's groups.
	policy, rule string
}{
	{regexp.MustCompile(`(?s)^admission webhook "([^"]+)" denied the request:? ?(?P<message>.*)`), "$1", ""},
	{regexp.MustCompile(forbidden + `(?:ValidatingAdmissionPolicy|policy) '([^']+)'(?: with binding '([^']+)')? denied request: (?P<message>.*)`), "$1", "$2"},
	{regexp.MustCompile(forbidden + `(?P<message>violates PodSecurity "([a-z]+):.*)`), "PodSecurity", "$2"},
	{regexp.MustCompile(forbidden + `(?P<message>(?:exceeded|failed) quota: ([^,:]+).*)`), "$2", ""},
	{regexp.MustCompile(forbidden + `(?P<message>\[?(?:m..imum \S+ usage|\S+ max limit to request ratio) per .*)`), "LimitRange", ""},
}

// Denials names the policies in a refusal. It is empty for one that no policy made, such as that
// of a Pod whose service account or priority class does not exist.
func Denials(message string) []result.Denial {
	for _, denier := range deniers {
		if groups := denier.pattern.FindStringSubmatchIndex(message); groups != nil {
			expand := func(template string) string {
				return string(denier.pattern.ExpandString(nil, template, message, groups))
			}
			return []result.Denial{{Policy: expand(denier.policy), Rule: expand(denier.rule), Message: expand("$message")}}
		}
	}
	return nil
}
