// Package admission reads the API server's answers: who refused a request, and why.
package admission

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/engine/api"
)

// Read fills in a request's answer. It returns an error if there was no real one, as when a
// webhook cannot be reached.
func Read(request result.Request, reply api.Reply) (result.Request, error) {
	request.Operation, request.Warnings, request.Verdict = reply.Operation, reply.Warnings, result.Admitted
	if reply.Err == nil {
		request.Mutations = mutations(request.Object, reply)
		// LimitRanger signs what it does.
		const signature = "metadata.annotations.kubernetes.io/limit-ranger"
		if slices.ContainsFunc(request.Mutations, func(m result.Mutation) bool { return m.Path == signature }) {
			request.MutatedBy = []result.Rule{{Policy: "LimitRange"}}
		}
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
		request.Verdict, request.Message = result.Denied, plainly(status.Message, request.Denials)
		return request, nil
	}
	if status.Code >= http.StatusInternalServerError || status.Code == http.StatusTooManyRequests || status.Code == http.StatusUnauthorized ||
		strings.Contains(status.Message, "is forbidden: status unknown for quota") {
		return request, fmt.Errorf("no verdict on %s: %w", request.Object, reply.Err)
	}
	return request, nil
}
