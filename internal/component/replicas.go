package component

import (
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

// ReplicasField is the field of an IngressController that holds its number of routers.
var ReplicasField = edit.At("spec", "replicas")

// RecordedReplicas returns the entry of the undo record that says that oc-infra has set a router's replicas.
func (in Instance) RecordedReplicas() (edit.Entry, bool) {
	if !in.Is("router") || in.Object == nil {
		return edit.Entry{}, false
	}
	record, _ := edit.RecordOf(in.Object) // A damaged record is reported when the instance is edited.
	return record.Find(ReplicasField)
}

// replicaChanges sets the replicas that the target asks for. If it asks for none, it restores those that an earlier layout
// replaced, unless someone else has changed them since.
func (m Move) replicaChanges() []edit.Change {
	if m.Target.Replicas != nil {
		return []edit.Change{{Field: ReplicasField, Value: *m.Target.Replicas}}
	}
	if entry, ok := m.RecordedReplicas(); ok {
		if overwritten, err := edit.Overwritten(m.Object, []edit.Entry{entry}); err == nil && len(overwritten) == 0 {
			return []edit.Change{{Field: ReplicasField, Value: entry.Original}}
		}
	}
	return nil
}

// RouterReplicas returns the number of routers that the ingress operator runs for an IngressController. It follows
// determineDeploymentReplicas in openshift/cluster-ingress-operator.
func RouterReplicas(s *cluster.Snapshot, config cluster.Object) int32 {
	var ic struct {
		Spec struct {
			Replicas *int32 `json:"replicas"`
		} `json:"spec"`
	}
	if edit.Convert(config, &ic) == nil && ic.Spec.Replicas != nil {
		return *ic.Spec.Replicas
	}
	topology := s.Infrastructure().InfrastructureTopology
	if defaultRouterPlacement(s).Selector.Has(cluster.MasterRole) {
		topology = s.Infrastructure().ControlPlaneTopology
	}
	if topology == configv1.SingleReplicaTopologyMode {
		return 1
	}
	return 2
}

// scaled returns a router's Deployment with the replicas of config, if oc-infra sets or restores them.
func (m Move) scaled(s *cluster.Snapshot, w cluster.Workload, config cluster.Object) cluster.Workload {
	if _, recorded := m.RecordedReplicas(); !recorded && m.Target.Replicas == nil {
		return w
	}
	replicas := RouterReplicas(s, config)
	d, ok := w.Copy().Object.(*appsv1.Deployment)
	if !ok || int(replicas) == w.Replicas {
		return w
	}
	d.Spec.Replicas = &replicas
	// The operator lets half of the routers with anti-affinity be unavailable during a rollout, and from four routers a quarter.
	if update, affinity := d.Spec.Strategy.RollingUpdate, d.Spec.Template.Spec.Affinity; update != nil && affinity != nil && affinity.PodAntiAffinity != nil {
		update.MaxUnavailable = new(intstr.FromString("50%"))
		if replicas >= 4 {
			update.MaxUnavailable = new(intstr.FromString("25%"))
		}
	}
	w, _ = cluster.AsWorkload(d)
	return w
}

// Scales reports whether the operator is yet to change the workload's replicas.
func (r Rollout) Scales() bool { return r.Wanted.Replicas != r.Current.Replicas }
