package simulated

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// GitOps places the workloads that the GitopsService and each ArgoCD already own.
const GitOps Name = "gitops"

// defaultArgoCD names both the default ArgoCD instance and its namespace.
const defaultArgoCD = "openshift-gitops"

type gitopsServiceSpec struct {
	placementSpec `json:",inline"`
	RunOnInfra    bool `json:"runOnInfra"`
}

type argoCDSpec struct {
	NodePlacement placementSpec `json:"nodePlacement"`
}

func newGitOps(e *env) *operator {
	return newAddOn(e, GitOps, (*addOn).syncGitOps, &appsv1.Deployment{}, &appsv1.StatefulSet{})
}

func (a *addOn) syncGitOps(ctx context.Context) error {
	services, err := listCustom[gitopsServiceSpec](ctx, a, schema.GroupKind{Group: "pipelines.openshift.io", Kind: "GitopsService"})
	if err != nil {
		return err
	}
	var servicePlacement *placementSpec
	for _, service := range services {
		servicePlacement = &service.spec.placementSpec
		// runOnInfra adds a node selector but no toleration.
		if service.spec.RunOnInfra {
			servicePlacement.NodeSelector = labels.Merge(servicePlacement.NodeSelector, labels.Set{infraRole: ""})
		}
		err = errors.Join(err, a.placeOwned(ctx, defaultArgoCD, service.Unstructured, *servicePlacement))
	}
	kind := schema.GroupKind{Group: "argoproj.io", Kind: "ArgoCD"}
	return errors.Join(err, eachCustom(ctx, a, kind, func(ctx context.Context, argo customResource[argoCDSpec]) error {
		if servicePlacement == nil || argo.GetNamespace() != defaultArgoCD || argo.GetName() != defaultArgoCD {
			return a.placeOwned(ctx, argo.GetNamespace(), argo.Unstructured, argo.spec.NodePlacement)
		}
		return errors.Join(a.overwritePlacement(ctx, argo.Unstructured, servicePlacement),
			a.placeOwned(ctx, defaultArgoCD, argo.Unstructured, *servicePlacement))
	}))
}

// overwritePlacement copies the GitopsService's placement to the default ArgoCD, which undoes any edit of its
// spec.nodePlacement.
func (a *addOn) overwritePlacement(ctx context.Context, argo *unstructured.Unstructured, servicePlacement *placementSpec) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(servicePlacement)
	if err != nil {
		return err
	}
	return a.edit(ctx, argo, func() {
		unstructured.RemoveNestedField(argo.Object, "spec", "nodePlacement")
		if len(fields) > 0 {
			_ = unstructured.SetNestedField(argo.Object, fields, "spec", "nodePlacement")
		}
	})
}

// placeOwned sets the placement of the Deployments and StatefulSets in a namespace that belong to owner.
func (a *addOn) placeOwned(ctx context.Context, namespace string, owner *unstructured.Unstructured, user placementSpec) error {
	return a.editWorkloads(ctx, namespace, func(workload client.Object, template *corev1.PodTemplateSpec) {
		if ownedBy(workload, owner.GetKind(), owner.GetName()) {
			template.Spec.NodeSelector = labels.Merge(linuxSelector, user.NodeSelector)
			template.Spec.Tolerations = user.Tolerations
		}
	})
}
