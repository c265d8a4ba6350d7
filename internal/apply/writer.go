package apply

import (
	"context"
	"errors"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/redact"
)

// Writer sends the steps of a plan to an API server. Every change to a cluster's configuration goes through a Writer.
type Writer interface {
	// Write sends a step that was planned from s, once. Credentials are hidden in the warnings and in the error.
	Write(ctx context.Context, s *cluster.Snapshot, step plan.Step) (Response, error)
}

// Response is the API server's response to a write.
type Response struct {
	Warnings []string
	// AlteredFields has the paths of the written fields that mutating admission removed or changed.
	AlteredFields []string
}

// LiveWriter is the Writer that changes the cluster.
type LiveWriter struct {
	Client *Client
	// CreateByApply creates objects by server-side apply, which RBAC can restrict to certain names. It cannot restrict a POST.
	CreateByApply bool
}

// Write implements Writer.
func (w LiveWriter) Write(ctx context.Context, s *cluster.Snapshot, step plan.Step) (Response, error) {
	return w.Client.write(ctx, s, step, writeOptions{createByApply: w.CreateByApply})
}

// DryRunWriter is the Writer that has the API server validate and admit a step without storing it.
type DryRunWriter struct{ Client *Client }

// Write implements Writer.
func (w DryRunWriter) Write(ctx context.Context, s *cluster.Snapshot, step plan.Step) (Response, error) {
	return w.Client.write(ctx, s, step, writeOptions{dryRun: true})
}

type writeOptions struct{ dryRun, createByApply bool }

func (c *Client) write(ctx context.Context, s *cluster.Snapshot, step plan.Step, opts writeOptions) (Response, error) {
	resource, err := c.resourceOf(ctx, step)
	if err != nil {
		return Response{}, err
	}
	request, body := c.requestFor(s, step, resource, opts)
	if opts.dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	var admitted map[string]any
	warnings, err := send(ctx, request, body, &admitted)
	hideCredentials(step, warnings, err)
	if err != nil {
		return Response{Warnings: warnings}, err
	}
	return Response{Warnings: warnings, AlteredFields: alteredFields(step, admitted, opts.dryRun)}, nil
}

// requestFor returns the request that writes a step, and its body, with the preconditions that the object has not changed.
func (c *Client) requestFor(
	s *cluster.Snapshot, step plan.Step, resource schema.GroupVersionResource, opts writeOptions,
) (request *rest.Request, body any) {
	newRequest := func(method string) *rest.Request { return c.request(method, resource, step.Object.Namespace) }
	name := step.Object.Name
	version := step.ResourceVersion
	deletion := &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{}}
	if step.UID != "" {
		deletion.Preconditions.UID = &step.UID
	}
	if opts.dryRun {
		version = "" // A dry run checks whether the write is valid, so a newer version of the object must not make it fail.
		deletion.DryRun = []string{metav1.DryRunAll}
	}
	switch step.Action {
	case plan.Create:
		if opts.createByApply {
			return strictPatch(newRequest(http.MethodPatch), name, types.ApplyPatchType).Param("force", "true"), step.Body
		}
		return strict(newRequest(http.MethodPost)), step.Body
	case plan.Patch:
		return strictPatch(newRequest(http.MethodPatch), name, types.MergePatchType), withResourceVersion(step.Body, version)
	case plan.Evict:
		// A Pending pod must not be evicted if it has been scheduled since the plan was made.
		if pod, ok := s.Get(step.Object).(*corev1.Pod); ok && pod.Spec.NodeName == "" && version != "" {
			deletion.Preconditions.ResourceVersion = &version
		}
		return newRequest(http.MethodPost).Name(name).SubResource("eviction"), newEviction(s, step.Object, deletion)
	case plan.Delete:
		if version != "" {
			deletion.Preconditions.ResourceVersion = &version
		}
		return newRequest(http.MethodDelete).Name(name), deletion
	}
	panic("unknown action " + string(step.Action))
}

// strict makes the API server reject an unknown field, which it would otherwise drop silently.
func strict(request *rest.Request) *rest.Request {
	return request.Param("fieldManager", FieldManager).Param("fieldValidation", metav1.FieldValidationStrict)
}

func strictPatch(request *rest.Request, name string, patchType types.PatchType) *rest.Request {
	return strict(request).Name(name).SetHeader("Content-Type", string(patchType))
}

// withResourceVersion returns a merge patch that conflicts unless the object has this resource version. "" sets no condition.
func withResourceVersion(patch map[string]any, resourceVersion string) map[string]any {
	versioned := unstructured.Unstructured{Object: jsonCopy(patch)}
	versioned.SetResourceVersion(resourceVersion)
	return versioned.Object
}

func newEviction(s *cluster.Snapshot, pod cluster.Ref, options *metav1.DeleteOptions) *policyv1.Eviction {
	apiVersion := policyv1.SchemeGroupVersion.String()
	if s.Version() != nil && !s.AtLeast(4, 9) {
		apiVersion = "policy/v1beta1" // This version of Eviction has the same fields.
	}
	return &policyv1.Eviction{
		TypeMeta:      metav1.TypeMeta{APIVersion: apiVersion, Kind: "Eviction"},
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: options,
	}
}

// hideCredentials edits the warnings and the error of a write in place. Validation and admission may quote the object,
// and their text ends up in the terminal, the run record and the operator's status.
func hideCredentials(step plan.Step, warnings []string, err error) {
	hide := func(text *string) { *text = redact.MaskResponse(*text, step.Body, step.Before, step.After) }
	for i := range warnings {
		hide(&warnings[i])
	}
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		hide(&status.ErrStatus.Message)
	}
}
