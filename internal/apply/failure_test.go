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
	"time"

	"github.com/google/go-cmp/cmp"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

func budgetError() error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: "The disruption budget web needs 2 healthy pods"}}
	return err
}

func TestErrorsAreToldApart(t *testing.T) {
	nodes := cluster.Nodes.GroupResource()
	for _, tc := range []struct {
		name      string
		err       error
		transient bool
		result    Result
		reason    Reason
	}{
		{"refused connection", &url.Error{Op: "Patch", Err: syscall.ECONNREFUSED}, true, Unconfirmed, ""},
		{"no answer", context.DeadlineExceeded, true, Unconfirmed, ""},
		{"busy server", apierrors.NewTooManyRequests("slow down", 1), true, Refused, ""},
		{"webhook down", apierrors.NewInternalError(errors.New("failed calling webhook")), true, Unconfirmed, ""},
		{"two budgets", apierrors.NewInternalError(errors.New("This pod has more than one PodDisruptionBudget")), false, Unconfirmed, Rejected},
		{"untrusted server", &url.Error{Op: "Get", Err: &tls.CertificateVerificationError{Err: errors.New("expired")}}, false, Unconfirmed, Rejected},
		{"expired token", apierrors.NewUnauthorized(""), false, Refused, Unauthorized},
		{"forbidden", apierrors.NewForbidden(nodes, "a", errors.New("no")), false, Refused, Forbidden},
		{"unknown field", apierrors.NewBadRequest("strict decoding error"), false, Refused, Rejected},
	} {
		t.Run(tc.name, func(t *testing.T) {
			err := fmt.Errorf("patch Node a: %w", tc.err)
			if transient(err) != tc.transient || resultOf(err) != tc.result {
				t.Errorf("got transient %t and %s, want %t and %s", transient(err), resultOf(err), tc.transient, tc.result)
			}
			if got := refusal(err); !tc.transient && (got.Reason != tc.reason || got.Next == "") {
				t.Errorf("got %s with the next step %q, want %s", got.Reason, got.Next, tc.reason)
			}
		})
	}
}

func TestOnlyRBACIsAnsweredWithALogin(t *testing.T) {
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
		got := refusal(fmt.Errorf("create MachineSet a: %w", tc.err))
		if got.Reason != Forbidden || strings.Contains(got.Next, "log in") != tc.login || strings.Contains(got.Next, "webhook") == tc.login {
			t.Errorf("%s: got %s with the next step %q", name, got.Reason, got.Next)
		}
	}
}

func TestBudgetIsNoBusyServer(t *testing.T) {
	if words, ok := budgetRefusal(fmt.Errorf("evict: %w", budgetError())); !ok || words != "The disruption budget web needs 2 healthy pods" {
		t.Errorf("got %q and %t, want the budget's words", words, ok)
	}
	if _, ok := budgetRefusal(apierrors.NewTooManyRequests("slow down", 1)); ok {
		t.Error("a busy server was taken for a budget")
	}
}

func TestFailureText(t *testing.T) {
	cause := Failure{Reason: Stalled, Stage: plan.StageComponents, Name: "router/default", Cause: "a pod cannot be scheduled", Next: "Add a node."}
	for _, tc := range []struct {
		name    string
		retreat retreat
		want    string
	}{
		{"recovered", retreat{written: time.Now(), recovered: true}, "router/default has its former placement again, and all its pods are Ready"},
		{"written", retreat{written: time.Now()}, "router/default has its former placement again, but the run was interrupted"},
		{"not written", retreat{}, "router/default could not be put back (the run was interrupted); run `oc infra revert --only router/default`"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			tc.retreat.phase, tc.retreat.cause = phaseID{cause.Stage, cause.Name}, &cause
			end := &Failure{Reason: Interrupted, Cause: "the run was interrupted"}
			tc.retreat.conclude(end)
			end.Serving = []Service{{cluster.Deployments.Ref("a", "image-registry"), 0, 1}, {cluster.Deployments.Ref("b", "router-default"), 1, 2}}
			want := "stopped at components router/default: a pod cannot be scheduled\nPut back: " + tc.want +
				"\nStill serving: router-default (1 of 2 pods Ready)\nNot serving: image-registry (0 of 1 pods Ready)\nNext: Add a node."
			if diff := cmp.Diff(want, end.Error()); diff != "" || end.Reason != Stalled {
				t.Errorf("got %s (-want +got):\n%s", end.Reason, diff)
			}
		})
	}
}
