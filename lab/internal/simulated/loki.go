package simulated

import (
	"cmp"
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Loki manages the eight workloads of each LokiStack. Each workload has its own placement field; none applies to all.
const Loki Name = "loki"

type lokiSpec struct {
	Size             string `json:"size"`
	StorageClassName string `json:"storageClassName"`
	Rules            struct {
		Enabled bool `json:"enabled"`
	} `json:"rules"`
	Template map[string]struct {
		placementSpec `json:",inline"`
		Replicas      int32 `json:"replicas"`
	} `json:"template"`
}

type lokiSize struct {
	replicas    int32
	cpu, memory string
}

// A lokiPart is one workload of a LokiStack.
type lokiPart struct {
	// key is the workload's key in spec.template, and name is the suffix of the workload's name.
	key, name                 string
	stateful                  bool
	extraSmall, small, medium lokiSize
}

// lokiParts has the replicas, CPU request and memory request of each workload. They add up to the documented totals for
// each size of LokiStack.
var lokiParts = []lokiPart{
	{
		key: "compactor", name: "compactor", stateful: true,
		extraSmall: lokiSize{1, "1", "2Gi"}, small: lokiSize{1, "2", "4Gi"}, medium: lokiSize{1, "2", "4Gi"},
	},
	{
		key: "distributor", name: "distributor",
		extraSmall: lokiSize{2, "1", "1Gi"}, small: lokiSize{2, "2", "2Gi"}, medium: lokiSize{2, "2", "2Gi"},
	},
	{
		key: "gateway", name: "gateway",
		extraSmall: lokiSize{2, "500m", "512Mi"}, small: lokiSize{2, "1", "1Gi"}, medium: lokiSize{2, "1", "1Gi"},
	},
	{
		key: "indexGateway", name: "index-gateway", stateful: true,
		extraSmall: lokiSize{2, "500m", "1Gi"}, small: lokiSize{2, "1", "2Gi"}, medium: lokiSize{2, "1", "2Gi"},
	},
	{
		key: "ingester", name: "ingester", stateful: true,
		extraSmall: lokiSize{2, "2", "8Gi"}, small: lokiSize{2, "4", "20Gi"}, medium: lokiSize{3, "6", "30Gi"},
	},
	{
		key: "querier", name: "querier",
		extraSmall: lokiSize{2, "1500m", "3Gi"}, small: lokiSize{2, "4", "4Gi"}, medium: lokiSize{3, "6", "10Gi"},
	},
	{
		key: "queryFrontend", name: "query-frontend",
		extraSmall: lokiSize{2, "1", "1Gi"}, small: lokiSize{2, "4", "2560Mi"}, medium: lokiSize{2, "4", "2560Mi"},
	},
	{
		key: "ruler", name: "ruler", stateful: true,
		extraSmall: lokiSize{2, "1", "2Gi"}, small: lokiSize{2, "4", "8Gi"}, medium: lokiSize{2, "8", "16Gi"},
	},
}

// sized returns the part's replicas and requests for a LokiStack size. An unknown size counts as 1x.demo.
func (p lokiPart) sized(size string) lokiSize {
	switch size {
	case "1x.extra-small":
		return p.extraSmall
	case "1x.small":
		return p.small
	case "1x.medium":
		return p.medium
	default:
		return lokiSize{replicas: 1, cpu: "0", memory: "0"}
	}
}

func newLoki(e *env) *operator {
	return newAddOn(e, Loki, (*addOn).syncLoki, &appsv1.Deployment{}, &appsv1.StatefulSet{})
}

func (a *addOn) syncLoki(ctx context.Context) error {
	kind := schema.GroupKind{Group: "loki.grafana.com", Kind: "LokiStack"}
	return eachCustom(ctx, a, kind, func(ctx context.Context, stack customResource[lokiSpec]) (err error) {
		for _, part := range lokiParts {
			err = errors.Join(err, a.syncLokiPart(ctx, stack, part))
		}
		return err
	})
}

func (a *addOn) syncLokiPart(ctx context.Context, stack customResource[lokiSpec], part lokiPart) error {
	workload, replicas, pod := part.workload(stack)
	if part.key == "ruler" && !stack.spec.Rules.Enabled {
		return a.remove(ctx, workload)
	}
	user := stack.spec.Template[part.key]
	return a.ensure(ctx, workload, func() {
		*replicas = new(cmp.Or(user.Replicas, **replicas))
		pod.NodeSelector, pod.Tolerations = user.NodeSelector, user.Tolerations
	})
}

// workload returns the part's workload as it would be created, with pointers to its replicas and its pod spec.
func (p lokiPart) workload(stack customResource[lokiSpec]) (client.Object, **int32, *corev1.PodSpec) {
	labels := map[string]string{
		"app.kubernetes.io/name": "lokistack", "app.kubernetes.io/instance": stack.GetName(), "app.kubernetes.io/component": p.name,
	}
	size := p.sized(stack.spec.Size)
	meta := stack.childMeta(stack.GetName()+"-"+p.name, labels)
	template := podTemplate("loki-"+p.name, labels, size.cpu, size.memory)
	template.Spec.Affinity = preferSeparateNodes(selectorFor(labels))
	if !p.stateful {
		d := &appsv1.Deployment{
			ObjectMeta: meta,
			Spec:       appsv1.DeploymentSpec{Replicas: &size.replicas, Selector: selectorFor(labels), Template: template},
		}
		return d, &d.Spec.Replicas, &d.Spec.Template.Spec
	}
	claim := corev1.PersistentVolumeClaim{ObjectMeta: objectMeta("", "storage"), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		StorageClassName: &stack.spec.StorageClassName,
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("10Gi")}},
	}}
	set := &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
		Replicas: &size.replicas, Selector: selectorFor(labels), Template: template,
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{claim},
	}}
	return set, &set.Spec.Replicas, &set.Spec.Template.Spec
}
