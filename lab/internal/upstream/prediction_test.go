package upstream_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/lab/internal/upstream"
)

// subjects has, for each kind, the object that a case configures and the workload that its operator manages.
var subjects = map[string]struct {
	apiVersion, namespace, name string
	workload                    cluster.Ref
}{
	"IngressController": {
		"operator.openshift.io/v1", "openshift-ingress-operator", "default",
		cluster.Deployments.Ref("openshift-ingress", "router-default"),
	},
	"DNS": {"operator.openshift.io/v1", "", "default", cluster.DaemonSets.Ref("openshift-dns", "dns-default")},
	"Config": {
		"imageregistry.operator.openshift.io/v1", "", "cluster", cluster.Deployments.Ref("openshift-image-registry", "image-registry"),
	},
	"ImagePruner": {
		"imageregistry.operator.openshift.io/v1", "", "cluster", cluster.CronJobs.Ref("openshift-image-registry", "image-pruner"),
	},
}

func TestPredictionsMatchTheRecordings(t *testing.T) {
	recordings, err := upstream.Read("../../testdata/upstream/placements")
	must(t, err)
	for _, recording := range recordings {
		t.Run(recording.Release+"/"+recording.Name, func(t *testing.T) {
			subject := subjects[recording.Kind]
			found := object(subject.apiVersion, recording.Kind, subject.namespace, subject.name)
			found.Object["spec"] = decode(t, recording.Found)
			s := snapshot(recording).With(found, workload(subject.workload, recording.Results.Found))
			nodes := s.NodesWhere(cluster.IsInfra)
			in := instance(t, s)
			move, err := in.MoveTo(component.Target{Selector: labels.Set{cluster.InfraRole: ""}, Taints: nodes[0].Spec.Taints, Nodes: nodes})
			must(t, err)
			written, err := edit.Apply(in.Object, in.Name, move.Changes())
			must(t, err)
			moved := wantSpec(t, written, recording.Moved)
			wantRollout(t, "move", s, move.Rollouts(s, moved), recording.Results.Moved)

			s = s.With(moved, workload(subject.workload, recording.Results.Moved))
			record, err := edit.RecordOf(moved)
			must(t, err)
			undone, err := edit.Undo(moved, record.Fields)
			must(t, err)
			reverted := wantSpec(t, undone, recording.Found)
			in = instance(t, s)
			in.Object = moved
			back, err := in.MoveBack(reverted)
			must(t, err)
			wantRollout(t, "revert", s, back.Rollouts(s, reverted), recording.Results.Reverted)
		})
	}
}

// wantSpec checks that the real operator was given what the product writes today.
func wantSpec(t *testing.T, result edit.Result, want json.RawMessage) cluster.Object {
	t.Helper()
	got, err := json.Marshal(result.After["spec"])
	must(t, err)
	if diff := cmp.Diff(decode(t, want), decode(t, got)); diff != "" {
		t.Fatalf("the recorded spec is not the one that oc-infra writes (-recorded +written):\n%s", diff)
	}
	return &unstructured.Unstructured{Object: result.After}
}

// wantRollout checks that oc-infra predicts the recorded workload, and that its gate accepts that workload unless the
// plan says that the operator ignores the placement.
func wantRollout(t *testing.T, step string, s *cluster.Snapshot, rollouts []component.Rollout, want upstream.Scheduling) {
	t.Helper()
	if len(rollouts) != 1 {
		t.Fatalf("%s: got %d rollouts, want 1", step, len(rollouts))
	}
	r := rollouts[0]
	got, err := upstream.SchedulingOf(r.Wanted.Object)
	must(t, err)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-real +predicted):\n%s", step, diff)
	}
	actual := podSpec(want)
	if ignored := r.WhyIgnored(s); !r.TemplateUpdated(&actual) && ignored == "" {
		t.Errorf("%s: the gate would wait for ever on the real operator's %+v", step, want)
	} else if before, _ := upstream.SchedulingOf(r.Current.Object); ignored != "" && !cmp.Equal(before, want, cmpopts.EquateEmpty()) {
		t.Errorf("%s: the real operator acted, although %s", step, ignored)
	}
}

func snapshot(recording upstream.Recording) *cluster.Snapshot {
	version := &configv1.ClusterVersion{}
	version.SetGroupVersionKind(cluster.ClusterVersions.GroupVersionKind)
	version.Name, version.Status.Desired.Version = "version", recording.Release+".0"
	ingress := object("config.openshift.io/v1", "Ingress", "", "cluster")
	ingress.Object["status"] = map[string]any{"defaultPlacement": string(recording.DefaultPlacement)}
	objects := []cluster.Object{version, ingress}
	for _, node := range recording.Nodes {
		node.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)
		objects = append(objects, &node)
	}
	return cluster.New(cluster.Origin{Coverage: cluster.Coverage{cluster.Nodes.GroupKind(): {Complete: true}}}, objects...)
}

// instance returns the one component instance that has a workload.
func instance(t *testing.T, s *cluster.Snapshot) component.Instance {
	t.Helper()
	for _, in := range component.Instances(s, nil) {
		if len(in.Workloads(s)) > 0 {
			return in
		}
	}
	t.Fatal("the catalog does not find the component")
	return component.Instance{}
}

func object(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetAPIVersion(apiVersion)
	o.SetKind(kind)
	o.SetNamespace(namespace)
	o.SetName(name)
	return o
}

func podSpec(s upstream.Scheduling) corev1.PodSpec {
	return corev1.PodSpec{
		NodeSelector: s.NodeSelector, Tolerations: s.Tolerations, Affinity: &s.Affinity, TopologySpreadConstraints: s.Spread,
	}
}

func workload(ref cluster.Ref, s upstream.Scheduling) cluster.Object {
	template := corev1.PodTemplateSpec{Spec: podSpec(s)}
	var o cluster.Object
	switch ref.Kind {
	case cluster.Deployments.Kind:
		o = &appsv1.Deployment{Spec: appsv1.DeploymentSpec{
			Template: template, Replicas: s.Replicas, Strategy: s.Strategy, MinReadySeconds: s.MinReadySeconds,
		}}
		o.GetObjectKind().SetGroupVersionKind(cluster.Deployments.GroupVersionKind)
	case cluster.DaemonSets.Kind:
		strategy := appsv1.DaemonSetUpdateStrategy{
			Type:          appsv1.DaemonSetUpdateStrategyType(s.Strategy.Type),
			RollingUpdate: (*appsv1.RollingUpdateDaemonSet)(s.Strategy.RollingUpdate),
		}
		o = &appsv1.DaemonSet{
			Spec:   appsv1.DaemonSetSpec{Template: template, UpdateStrategy: strategy, MinReadySeconds: s.MinReadySeconds},
			Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: 1},
		}
		o.GetObjectKind().SetGroupVersionKind(cluster.DaemonSets.GroupVersionKind)
	default:
		o = &batchv1.CronJob{Spec: batchv1.CronJobSpec{JobTemplate: batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Template: template}}}}
		o.GetObjectKind().SetGroupVersionKind(cluster.CronJobs.GroupVersionKind)
	}
	o.SetNamespace(ref.Namespace)
	o.SetName(ref.Name)
	return o
}

func decode(t *testing.T, text []byte) (spec map[string]any) {
	t.Helper()
	must(t, utiljson.Unmarshal(text, &spec))
	return spec
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
