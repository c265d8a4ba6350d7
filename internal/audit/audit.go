// Package audit finds the problems of a cluster's infra nodes, in a real cluster or in one that a plan predicts. It does no I/O.
//
// A rule reports an object at most once, and reports a workload instead of its pods. A rule name and an object therefore
// identify the same problem in two Snapshots.
package audit

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Options are the settings of an audit.
type Options struct {
	Layout v1alpha1.InfraLayoutSpec
	// TargetVersion, if set, adds the problems that would stop an upgrade to that version.
	TargetVersion *version.Version
	// Predicted is set when the planner runs the audit. The rule single-point-of-failure is then skipped, because a plan only
	// predicts where the pods will run. No finding offers oc infra apply as a command, because the user is already planning it.
	Predicted bool
}

// Report is the result of an audit. Its lists are sorted, and never nil.
type Report struct {
	Findings []finding.Finding `json:"findings"`
	// Unchecked has at most one entry for each rule.
	Unchecked []finding.Unchecked `json:"unchecked"`
}

// rule joins the description of a rule to the function that checks it.
type rule struct {
	finding.Rule
	check func(*check)
}

var rules = slices.Concat(layoutRules, healthRules)

// layoutRules check how the nodes and components are configured.
var layoutRules = []rule{
	{AppOnInfra, checkAppOnInfra},
	{PlacementUnschedulable, checkPlacement},
	{StorageDriverMissing, checkStorageDrivers},
	{NoWorkersLeft, checkWorkersLeft},
	{DefaultSelectorInvalid, checkDefaultSelectors},
	{NoMachineConfigPool, checkNoConfigPool},
	{MachineConfigPoolOverlap, checkConfigPoolOverlap},
	{MonitoringConfigInvalid, checkMonitoringConfig},
	{DrainBlocked, checkDrain},
	{InfraNotIsolated, checkIsolation},
	{ComponentOffInfra, checkComponentsOnInfra},
	{AgentShutOut, checkAgents},
	{TooFewInfraNodes, checkInfraNodeCount},
	{SingleZone, checkZones},
	{Undersized, checkSize},
	{AutoscaleMinTooLow, checkAutoscaleMin},
	{ClusterAutoscalerMissing, checkClusterAutoscaler},
	{LabelNotInMachineSet, checkMachineSetLabels},
	{LegacyLabelOnly, checkLegacyLabel},
	{StorageNodeMisconfigured, checkStorageNodes},
	{UnstableDevicePath, checkDevicePaths},
	{WorkerRoleMissing, checkWorkerRole},
	{InfraRoleShared, checkSharedNodes},
	{GatewayOffInfra, checkGateways},
	{SinglePointOfFailure, checkSurvival},
}

// healthRules check whether the nodes and components work. Because an error can block a plan, a problem that a plan may
// repair, or may cause for a short time, is at most a warning.
var healthRules = []rule{
	{InfraNodeUnhealthy, checkNodeHealth},
	{ComponentUnavailable, checkAvailability},
	{ReplicasShareNode, checkReplicaSpread},
	{MachineConfigPoolUnhealthy, checkConfigPoolHealth},
	{MachineConfigPoolIncomplete, checkConfigPoolSelector},
	{LoadBalancerNoBackend, checkLoadBalancers},
	{RegistryStorageRefused, checkRegistryStorage},
	{UpgradeBlocked, checkUpgrade},
}

// Run checks every rule.
func Run(s *cluster.Snapshot, o Options) Report { return runRules(newAuditContext(s, o)) }

// RunWithSurvival is like Run, and also says how each component that is not an agent survives the loss of a node or a zone.
func RunWithSurvival(s *cluster.Snapshot, o Options) (Report, []Survival) {
	ctx := newAuditContext(s, o)
	// Start the forecasts early, because they take as long as all the rules. They only read ctx, and run only once.
	go ctx.survival()
	return runRules(ctx), ctx.survival()
}

func runRules(ctx *auditContext) Report {
	report := Report{Findings: []finding.Finding{}, Unchecked: []finding.Unchecked{}}
	for _, rule := range rules {
		c := rule.run(ctx)
		report.Findings = append(report.Findings, c.findings...)
		if reason := c.whyUnchecked(); reason != "" {
			report.Unchecked = append(report.Unchecked, finding.Unchecked{Rule: rule.Name, Reason: reason})
		}
	}
	slices.SortStableFunc(report.Findings, finding.Compare)
	slices.SortFunc(report.Unchecked, func(a, b finding.Unchecked) int { return cmp.Compare(a.Rule, b.Rule) })
	return report
}

// Health returns the part of the report that comes from the health rules.
func (r Report) Health() Report {
	return Report{
		Findings:  slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool { return !IsHealthRule(f.Rule) }),
		Unchecked: slices.DeleteFunc(slices.Clone(r.Unchecked), func(u finding.Unchecked) bool { return !IsHealthRule(u.Rule) }),
	}
}

// Rules returns the rules that Run checks.
func Rules() []finding.Rule { return lists.Map(rules, func(r rule) finding.Rule { return r.Rule }) }

// IsHealthRule reports whether the named rule checks that the nodes and components work, and not how they are configured.
func IsHealthRule(name string) bool {
	return slices.ContainsFunc(healthRules, func(r rule) bool { return r.Name == name })
}

// NeedsTargetVersion reports whether the named rule runs only when Options.TargetVersion is set.
func NeedsTargetVersion(name string) bool {
	return name == DrainBlocked.Name || name == UpgradeBlocked.Name
}

// Kinds returns every kind that a source must read for an audit, a subscription count or a plan.
func Kinds(spec v1alpha1.InfraLayoutSpec) []cluster.Kind {
	return slices.Concat(cluster.CoreKinds(), component.Kinds(spec.Components),
		[]cluster.Kind{component.GatewayKind, component.FeatureGates})
}
