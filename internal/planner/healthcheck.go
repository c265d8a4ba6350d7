package planner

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
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/pool"
)

// unhealthyAfter outlasts the reboot of an upgrade.
const unhealthyAfter = 8 * time.Minute

func healthCheckName(name string) string { return pool.HealthCheckPrefix + name }

// planHealthChecks comes after the machines are up: a check would delete one that is slow to join, and hide the cause.
func (m *maker) planHealthChecks() {
	var wanted []string
	m.begin(StageSeal, "health checks")
	for _, p := range filter.Where(m.layout.Pools, func(p *pool.Pool) bool { return p.Machines != nil && p.Machines.HealthCheck }) {
		check := healthCheck(p)
		wanted = append(wanted, check.Name)
		steps := len(m.phase.Steps)
		existing := m.s.Get(cluster.RefOf(check))
		if existing != nil && !pool.IsCreated(existing) {
			m.note("MachineHealthCheck %s is left as it is, because oc-infra did not create it.", check.Name)
		} else if existing != nil {
			m.patch(cluster.MachineHealthChecks, existing, "", "cover the pool's MachineSets",
				edit.Change{Field: edit.At("spec", "selector"), Value: check.Spec.Selector, Unrecorded: true})
		} else if reason := m.s.Unseen(cluster.MachineHealthChecks, ""); reason != "" {
			m.unchecked(unsupportedCluster, fmt.Sprintf("the MachineHealthCheck of pool %s is not planned, because it may exist already: %s", p.Name, reason))
		} else if manifest, err := cluster.ToMap(check); !m.failed(err) {
			delete(manifest, "status")
			m.create(cluster.MachineHealthChecks, manifest, "replace a machine whose node fails, unless several do")
		}
		m.checkHealthCheckData(p, cluster.RefOf(check), len(m.phase.Steps) > steps)
	}
	m.removeHealthChecks(StageSeal, func(check *machinev1.MachineHealthCheck) bool { return !slices.Contains(wanted, check.Name) })
}

func healthCheck(p *pool.Pool) *machinev1.MachineHealthCheck {
	var sets []string
	for _, set := range p.Sets {
		sets = append(sets, set.Name)
	}
	slices.Sort(sets)
	check := &machinev1.MachineHealthCheck{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.MachineNamespace, Name: healthCheckName(p.Name)},
		Spec: machinev1.MachineHealthCheckSpec{
			Selector: metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: cluster.MachineSetLabel, Operator: metav1.LabelSelectorOpIn, Values: sets},
			}},
			UnhealthyConditions: []machinev1.UnhealthyCondition{
				{Type: corev1.NodeReady, Status: corev1.ConditionFalse, Timeout: metav1.Duration{Duration: unhealthyAfter}},
				{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Timeout: metav1.Duration{Duration: unhealthyAfter}},
			},
			// Several at once is an outage of something else, which new machines would not mend.
			MaxUnhealthy: ptr.To(intstr.FromInt32(1)),
		},
	}
	check.SetGroupVersionKind(cluster.MachineHealthChecks.GroupVersionKind)
	return check
}

func (b *builder) removeHealthChecks(stage Stage, unwanted func(*machinev1.MachineHealthCheck) bool) {
	for _, check := range cluster.List[*machinev1.MachineHealthCheck](b.s, cluster.MachineHealthChecks) {
		if pool.IsCreated(check) && unwanted(check) && !slices.Contains(b.deleted, cluster.RefOf(check)) {
			b.begin(stage, "MachineHealthCheck "+check.Name)
			b.delete(cluster.MachineHealthChecks, check, "no longer wanted")
		}
	}
}
