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

// RecordedReplicas returns the undo record's entry for a router's replicas, if oc-infra has set them.
func (in Instance) RecordedReplicas() (edit.Entry, bool) {
	if !in.Is("router") || in.Object == nil {
		return edit.Entry{}, false
	}
	record, _ := edit.RecordOf(in.Object) // A damaged record is reported when the instance is edited.
	return record.Find(ReplicasField)
}

// replicaChanges returns the edit that sets a router's replicas to the target's number. If the target has no number but an
// earlier layout had one, the edit restores the original value, unless someone else has changed the field since.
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

// withRouterReplicas returns a router's Deployment, scaled to the replicas that the IngressController config asks for. It
// returns the workload unchanged unless oc-infra sets or restores the replicas.
func (m Move) withRouterReplicas(s *cluster.Snapshot, w cluster.Workload, config cluster.Object) cluster.Workload {
	if _, recorded := m.RecordedReplicas(); !recorded && m.Target.Replicas == nil {
		return w
	}
	replicas := RouterReplicas(s, config)
	d, ok := w.Copy().Object.(*appsv1.Deployment)
	if !ok || int(replicas) == w.Replicas {
		return w
	}
	d.Spec.Replicas = &replicas
	// For routers with anti-affinity, the operator sets maxUnavailable to 50%, or to 25% if there are four or more.
	update := d.Spec.Strategy.RollingUpdate
	affinity := d.Spec.Template.Spec.Affinity
	if update != nil && affinity != nil && affinity.PodAntiAffinity != nil {
		update.MaxUnavailable = new(intstr.FromString("50%"))
		if replicas >= 4 {
			update.MaxUnavailable = new(intstr.FromString("25%"))
		}
	}
	w, _ = cluster.AsWorkload(d)
	return w
}

// Scales reports whether the operator still has to change the workload's number of replicas.
func (r Rollout) Scales() bool { return r.Wanted.Replicas != r.Current.Replicas }
