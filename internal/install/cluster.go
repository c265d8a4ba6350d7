package install

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/timing"
)

// Outcome is what happens to an object. The values are the words that `oc apply` and `oc delete` print, where they have one.
type Outcome string

// The outcomes.
const (
	Created    Outcome = "created"
	Configured Outcome = "configured"
	Unchanged  Outcome = "unchanged"
	Skipped    Outcome = "skipped"
	Deleted    Outcome = "deleted"
	Kept       Outcome = "kept"
)

// Change is the outcome for one object.
type Change struct {
	Object  *Object
	Outcome Outcome
	// Reason is a clause that explains an outcome which the user may not expect.
	Reason string
}

func (c Change) String() string {
	text := Name(c.Object) + " " + string(c.Outcome)
	if c.Reason != "" {
		text += ": " + c.Reason
	}
	return text
}

// Name returns an object's name as `oc get -o name` prints it.
func Name(o *Object) string {
	return strings.ToLower(o.GroupVersionKind().GroupKind().String()) + "/" + o.GetName()
}

// RefusedError means that the cluster is not in a state to be changed, and that nothing was changed.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return "nothing was changed: " + e.Reason }

func refusef(format string, args ...any) error { return &RefusedError{fmt.Sprintf(format, args...)} }

// Cluster is a connection to the cluster that the operator is installed on.
type Cluster struct {
	config *rest.Config
	client client.Client
}

// Connect returns a Cluster. It sends no request.
func Connect(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // A negative QPS turns client-side rate limiting off.
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, nil
	c, err := client.New(config, client.Options{})
	if err != nil {
		return nil, err
	}
	return &Cluster{config: config, client: client.WithFieldOwner(c, v1alpha1.FieldManager)}, nil
}

// get returns the cluster's object with the kind and name of o, or nil if there is none.
func (c *Cluster) get(ctx context.Context, o *Object) (*Object, error) {
	current := &Object{}
	current.SetGroupVersionKind(o.GroupVersionKind())
	if err := c.client.Get(ctx, client.ObjectKeyFromObject(o), current); isAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", Name(o), err)
	}
	return current, nil
}

func isAbsent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// refuseOtherOperator returns a *RefusedError if the operator was installed by another tool. It looks in all namespaces,
// because OLM can install the operator in any of them.
func (c *Cluster) refuseOtherOperator(ctx context.Context) error {
	var deployments unstructured.UnstructuredList
	deployments.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(kindDeployment + "List"))
	if err := c.client.List(ctx, &deployments, client.MatchingLabels{"app.kubernetes.io/name": "oc-infra"}); err != nil {
		return fmt.Errorf("looking for the operator's Deployment: %w", err)
	}
	for _, d := range deployments.Items {
		if !isOurs(&d) {
			return refusef("the operator's Deployment %s/%s was installed in another way, such as by OLM, ACM or kustomize; "+
				"upgrade or remove it in that way", d.GetNamespace(), d.GetName())
		}
	}
	return nil
}

// await polls an object until done returns true. done gets nil if the object does not exist. state describes the awaited state
// in the error.
func (c *Cluster) await(ctx context.Context, o *Object, state string, done func(*Object) bool) error {
	var readErr error
	err := wait.PollUntilContextCancel(ctx, timing.Default().Poll, true, func(ctx context.Context) (bool, error) {
		current, err := c.get(ctx, o)
		if ctx.Err() == nil {
			readErr = err // The API server may be restarting, so an error does not end the wait.
		}
		return err == nil && done(current), nil
	})
	switch {
	case err == nil:
		return nil
	case readErr != nil:
		return readErr
	}
	return fmt.Errorf("%s is not %s yet: %w", Name(o), state, err)
}
