package machineapi

import (
	"fmt"
	"slices"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// unhealthyAfter is longer than the reboot of a node during an upgrade.
const unhealthyAfter = 8 * time.Minute

// SyncHealthChecks implements provider.Provider with one MachineHealthCheck for each pool that asks for one.
func (m *Provider) SyncHealthChecks(stage plan.Stage, pools []*pool.Pool) {
	var wanted []string
	ph := m.draft.BeginPhase(stage, plan.WriteHealthChecks, "")
	for _, p := range lists.Filter(pools, func(p *pool.Pool) bool { return p.Machines != nil && p.Machines.HealthCheck }) {
		check := healthCheck(p)
		stepsBefore := len(ph.Steps)
		wanted = append(wanted, check.Name)
		ref := cluster.RefOf(check)
		existing := m.snapshot.Get(ref)
		whyIncomplete := m.snapshot.WhyIncomplete(cluster.MachineHealthChecks, "")
		switch {
		case existing != nil && !pool.IsCreated(existing):
			ph.Note("MachineHealthCheck %s is left as it is, because oc-infra did not create it.", check.Name)
		case existing != nil:
			ph.Patch(cluster.MachineHealthChecks, existing, "", "cover the pool's MachineSets",
				edit.Change{Field: edit.At("spec", "selector"), Value: check.Spec.Selector, Unrecorded: true})
		case whyIncomplete != "":
			ph.MarkUnchecked(fmt.Sprintf("the MachineHealthCheck of pool %s is not planned, because it may exist already: %s", p.Name, whyIncomplete),
				rule.UnsupportedCluster)
		default:
			if manifest, err := cluster.ToMap(check); !ph.Failed(err) {
				delete(manifest, "status")
				ph.Create(cluster.MachineHealthChecks, manifest, "replace a machine whose node fails, unless several fail at once")
			}
		}
		planWritesCheck := len(ph.Steps) > stepsBefore
		provider.CheckHealthCheckData(ph, p, ref, ref.String(), planWritesCheck)
	}
	deleteHealthChecks(m.draft, stage, wanted)
}

func healthCheck(p *pool.Pool) *machinev1.MachineHealthCheck {
	check := &machinev1.MachineHealthCheck{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.MachineNamespace, Name: pool.HealthCheckPrefix + p.Name},
		Spec: machinev1.MachineHealthCheckSpec{
			Selector: metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: cluster.MachineSetLabel, Operator: metav1.LabelSelectorOpIn, Values: slices.Sorted(slices.Values(p.SetNames()))},
			}},
			UnhealthyConditions: []machinev1.UnhealthyCondition{
				{Type: corev1.NodeReady, Status: corev1.ConditionFalse, Timeout: metav1.Duration{Duration: unhealthyAfter}},
				{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Timeout: metav1.Duration{Duration: unhealthyAfter}},
			},
			// Several unhealthy nodes at once point to a wider outage, which new machines would not fix.
			MaxUnhealthy: ptr.To(intstr.FromInt32(1)),
		},
	}
	check.SetGroupVersionKind(cluster.MachineHealthChecks.GroupVersionKind)
	return check
}

// deleteHealthChecks plans to delete the MachineHealthChecks that oc-infra created, apart from those with the names to keep.
func deleteHealthChecks(d *draft.Draft, stage plan.Stage, keep []string) {
	for _, check := range d.Cluster.Objects(cluster.MachineHealthChecks) {
		if pool.IsCreated(check) && !slices.Contains(keep, check.GetName()) && !d.IsDeleted(check) {
			d.BeginPhase(stage, plan.DeleteHealthCheck, check.GetName()).Delete(cluster.MachineHealthChecks, check, "no longer wanted")
		}
	}
}
