package apply

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

func pdbError() error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: "The disruption budget web needs 2 healthy pods"}}
	return err
}

func TestErrorClassification(t *testing.T) {
	nodes := cluster.Nodes.GroupResource()
	for _, tc := range []struct {
		name      string
		err       error
		transient bool
		result    runrecord.Result
		reason    runrecord.Reason
	}{
		{"refused connection", &url.Error{Op: "Patch", Err: syscall.ECONNREFUSED}, true, runrecord.Unconfirmed, ""},
		{"no answer", context.DeadlineExceeded, true, runrecord.Unconfirmed, ""},
		{"busy server", apierrors.NewTooManyRequests("slow down", 1), true, runrecord.Refused, ""},
		{"webhook down", apierrors.NewInternalError(errors.New("failed calling webhook")), true, runrecord.Unconfirmed, ""},
		{"two PodDisruptionBudgets", apierrors.NewInternalError(errors.New("This pod has more than one PodDisruptionBudget")), false, runrecord.Unconfirmed, runrecord.Rejected},
		{"untrusted server", &url.Error{Op: "Get", Err: &tls.CertificateVerificationError{Err: errors.New("expired")}}, false, runrecord.Unconfirmed, runrecord.Rejected},
		{"expired token", apierrors.NewUnauthorized(""), false, runrecord.Refused, runrecord.Unauthorized},
		{"forbidden", apierrors.NewForbidden(nodes, "a", errors.New("no")), false, runrecord.Refused, runrecord.Forbidden},
		{"unknown field", apierrors.NewBadRequest("strict decoding error"), false, runrecord.Refused, runrecord.Rejected},
	} {
		t.Run(tc.name, func(t *testing.T) {
			err := fmt.Errorf("patch Node a: %w", tc.err)
			if isTransient(err) != tc.transient || resultOf(err) != tc.result {
				t.Errorf("got transient %t and %s, want %t and %s", isTransient(err), resultOf(err), tc.transient, tc.result)
			}
			if got := failureFor(err); !tc.transient && (got.Reason != tc.reason || len(got.Next) == 0) {
				t.Errorf("got %s with the next step %q, want %s", got.Reason, got.Next, tc.reason)
			}
		})
	}
}

func TestOnlyAnRBACDenialAdvisesLoggingIn(t *testing.T) {
	sets := cluster.MachineSets.GroupResource()
	forbidden := func() *apierrors.StatusError { return apierrors.NewForbidden(sets, "a", errors.New("no")) }
	policy := forbidden()
	policy.ErrStatus.Details.Causes = []metav1.StatusCause{{Message: "no"}}
	for name, tc := range map[string]struct {
		err   error
		login bool
	}{
		"RBAC":                         {forbidden(), true},
		"a proxy":                      {apierrors.NewGenericServerResponse(http.StatusForbidden, "POST", sets, "", "no", 0, true), true},
		"a webhook":                    {&apierrors.StatusError{ErrStatus: metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden}}, false},
		"a webhook with no reason":     {&apierrors.StatusError{ErrStatus: metav1.Status{Code: http.StatusForbidden}}, false},
		"an admission policy":          {policy, false},
		"a quota, after RBAC said yes": {authorizedError{forbidden()}, false},
	} {
		got := failureFor(fmt.Errorf("create MachineSet a: %w", tc.err))
		if got.Reason != runrecord.Forbidden || strings.Contains(got.Next.String(), "log in") != tc.login || strings.Contains(got.Next.String(), "webhook") == tc.login {
			t.Errorf("%s: got %s with the next step %q", name, got.Reason, got.Next)
		}
	}
}

func TestAPDBRefusalDiffersFromABusyServer(t *testing.T) {
	if message, ok := refusedByPDB(fmt.Errorf("evict: %w", pdbError())); !ok || message != "The disruption budget web needs 2 healthy pods" {
		t.Errorf("got %q and %t, want the message that names the PodDisruptionBudget", message, ok)
	}
	if _, ok := refusedByPDB(apierrors.NewTooManyRequests("slow down", 1)); ok {
		t.Error("a busy server was taken for a PodDisruptionBudget")
	}
}
