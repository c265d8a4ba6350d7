package simulated

import (
	"context"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A condition is what OpenShift's several condition types have in common.
type condition struct {
	kind            string
	isTrue          bool
	reason, message string
}

// conditionFromError returns a condition that is True with the given reason if err is not nil, and False otherwise.
func conditionFromError(kind, reason string, err error) condition {
	if err == nil {
		return condition{kind: kind}
	}
	return condition{kind: kind, isTrue: true, reason: reason, message: err.Error()}
}

func (c condition) status() string {
	if c.isTrue {
		return "True"
	}
	return "False"
}

// differsFrom reports whether c should replace an existing condition with this status and message. A condition that is
// not replaced keeps its transition time and its wording.
func (c condition) differsFrom(status, message string) bool {
	return status != c.status() || c.message != "" && c.message != message
}

// upsert appends value if no element matches. Otherwise it replaces the matching element, but only if that differs.
func upsert[T any](list []T, value T, matches func(T) bool, differs func(T) bool) []T {
	i := slices.IndexFunc(list, matches)
	if i < 0 {
		return append(list, value)
	}
	if differs(list[i]) {
		list[i] = value
	}
	return list
}

func setConditions(list *[]operatorv1.OperatorCondition, conditions ...condition) {
	for _, c := range conditions {
		value := operatorv1.OperatorCondition{
			Type: c.kind, Status: operatorv1.ConditionStatus(c.status()), Reason: c.reason, Message: c.message,
			LastTransitionTime: metav1.Now(),
		}
		sameType := func(old operatorv1.OperatorCondition) bool { return old.Type == c.kind }
		differs := func(old operatorv1.OperatorCondition) bool { return c.differsFrom(string(old.Status), old.Message) }
		*list = upsert(*list, value, sameType, differs)
	}
}

// report sets conditions on a ClusterOperator, which it creates if need be.
func (e *env) report(ctx context.Context, name string, conditions ...condition) error {
	co := &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := e.ensure(ctx, co, func() {}); err != nil {
		return err
	}
	return e.editStatus(ctx, co, func() {
		for _, c := range conditions {
			setClusterOperatorCondition(co, c)
		}
	})
}

func setClusterOperatorCondition(co *configv1.ClusterOperator, c condition) {
	value := configv1.ClusterOperatorStatusCondition{
		Type: configv1.ClusterStatusConditionType(c.kind), Status: configv1.ConditionStatus(c.status()),
		Reason: c.reason, Message: c.message, LastTransitionTime: metav1.Now(),
	}
	sameType := func(old configv1.ClusterOperatorStatusCondition) bool { return string(old.Type) == c.kind }
	differs := func(old configv1.ClusterOperatorStatusCondition) bool {
		return c.differsFrom(string(old.Status), old.Message)
	}
	co.Status.Conditions = upsert(co.Status.Conditions, value, sameType, differs)
}
