// Package audit finds the faults in a cluster's infra nodes, be the cluster real or predicted. It does no I/O.
//
// A rule reports an object at most once, and reports a workload rather than its pods, so that a rule and an object
// identify a fault from one Snapshot to the next.
package audit

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// Options are what Run audits against.
type Options struct {
	Layout v1alpha1.InfraLayoutSpec
	// TargetVersion, if set, adds what an upgrade to it would run into.
	TargetVersion *version.Version
}

// Report is the outcome of an audit. Its lists are sorted, and never nil.
type Report struct {
	Findings []finding.Finding `json:"findings"`
	// Unchecked has at most one entry for a rule.
	Unchecked []finding.Unchecked `json:"unchecked"`
}

type rule struct {
	finding.Rule
	run func(*check)
}

func (r rule) checkOn(s *subject) *check {
	c := &check{subject: s, rule: r.Rule, reported: map[cluster.Ref]bool{}}
	r.run(c)
	return c
}

var rules = slices.Concat(layoutRules, healthRules)

// layoutRules check how the nodes and components are configured.
var layoutRules = []rule{
	{AppOnInfra, appOnInfra},
	{PlacementUnschedulable, placementUnschedulable},
	{StorageDriverMissing, storageDriverMissing},
	{NoWorkersLeft, noWorkersLeft},
	{DefaultSelectorInvalid, defaultSelectorInvalid},
	{NoMachineConfigPool, noMachineConfigPool},
	{MachineConfigPoolOverlap, machineConfigPoolOverlap},
	{MonitoringConfigInvalid, monitoringConfigInvalid},
	{DrainBlocked, drainBlocked},
	{InfraNotIsolated, infraNotIsolated},
	{ComponentOffInfra, componentOffInfra},
	{AgentShutOut, agentShutOut},
	{TooFewInfraNodes, tooFewInfraNodes},
	{SingleZone, singleZone},
	{Undersized, undersized},
	{LabelNotInMachineSet, labelNotInMachineSet},
	{LegacyLabelOnly, legacyLabelOnly},
	{StorageNodeMisconfigured, storageNodeMisconfigured},
	{UnstableDevicePath, unstableDevicePath},
	{WorkerRoleMissing, workerRoleMissing},
	{InfraRoleShared, infraRoleShared},
	{GatewayOffInfra, gatewayOffInfra},
}

// Run checks every rule.
func Run(s *cluster.Snapshot, o Options) Report {
	report := Report{Findings: []finding.Finding{}, Unchecked: []finding.Unchecked{}}
	sub := newSubject(s, o)
	for _, rule := range rules {
		c := rule.checkOn(sub)
		report.Findings = append(report.Findings, c.findings...)
		if why := c.whyUnchecked(); why != "" {
			report.Unchecked = append(report.Unchecked, finding.Unchecked{Rule: rule.Name, Reason: why})
		}
	}
	slices.SortStableFunc(report.Findings, finding.Compare)
	slices.SortFunc(report.Unchecked, func(a, b finding.Unchecked) int { return cmp.Compare(a.Rule, b.Rule) })
	return report
}

// Rules returns the rules that Run checks.
func Rules() []finding.Rule {
	list := make([]finding.Rule, len(rules))
	for i, rule := range rules {
		list[i] = rule.Rule
	}
	return list
}

// Kinds returns everything that a source must read for an audit, a count or a plan.
func Kinds(spec v1alpha1.InfraLayoutSpec) []cluster.Kind {
	return slices.Concat(cluster.CoreKinds(), component.Kinds(spec.Components), subscription.Kinds(), []cluster.Kind{component.GatewayKind, component.FeatureGates})
}
