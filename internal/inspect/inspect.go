// Package inspect builds the results that are shown for one OpenShift 4 cluster: its audit, and the summary of a plan.
// It does no I/O.
package inspect

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/guard"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	planrule "github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/removable"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// Options say what a cluster is audited against.
type Options struct {
	// Layout is the layout that the user gave. If it is nil, the layout that was last applied is used.
	Layout *v1alpha1.InfraLayoutSpec
	// TargetVersion, if set, adds the checks for an upgrade to that version.
	TargetVersion *version.Version
}

// EffectiveLayout returns the given layout, or else the layout recorded on the cluster's objects, or else an empty one.
// The warnings name every part of the Snapshot that could not be used, including a damaged record.
func EffectiveLayout(s *cluster.Snapshot, given *v1alpha1.InfraLayoutSpec) (layout v1alpha1.InfraLayoutSpec, warnings []string) {
	warnings = slices.Clone(s.Origin().Warnings)
	if given != nil {
		layout = *given
	} else if record, err := pool.Recorded(s); err != nil {
		warnings = append(warnings, "the recorded layout was not used: "+err.Error())
	} else if record != nil {
		layout = record.Layout
	}
	return layout, warnings
}

// Audit audits one cluster.
func Audit(s *cluster.Snapshot, o Options) *result.Audit {
	layout, warnings := EffectiveLayout(s, o.Layout)
	a := &result.Audit{
		UsageSource: s.Origin().Usage.Source(), UsageNote: s.Origin().Usage.Describe(),
		Warnings: warnings, Rules: audit.Rules(),
		Live: s.Origin().Live, InfrastructureName: s.Infrastructure().InfrastructureName,
	}
	// The overview and the rules are independent, and each is slow on a large cluster.
	var wg sync.WaitGroup
	wg.Go(func() {
		a.Overview = overview.Summarize(s, &layout)
		a.GuardRefusals = guard.Preview(s, layout.ExemptWorkloads, existingPools(s, layout))
	})
	a.Report, a.Survival = audit.RunWithSurvival(s, audit.Options{Layout: layout, TargetVersion: o.TargetVersion})
	wg.Wait()
	if o.TargetVersion != nil {
		a.TargetVersion = o.TargetVersion.String()
	} else {
		a.Rules = slices.DeleteFunc(a.Rules, func(r finding.Rule) bool { return audit.NeedsTargetVersion(r.Name) })
	}
	for _, n := range s.Nodes() {
		a.NodeUIDs = append(a.NodeUIDs, n.UID)
	}
	return a
}

// existingPools returns the pools of a layout that have nodes. A layout that does not fit the cluster has none.
func existingPools(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec) (pools []plan.Pool) {
	layout, _ := pool.Resolve(s, spec, nil)
	for _, p := range layout.Pools {
		if len(p.Members) > 0 {
			pools = append(pools, plan.Pool{Name: p.Name, Taints: p.Taints, NodeLabels: p.NodeLabels, Nodes: phrase.Names(p.Members)})
		}
	}
	return pools
}

// Plan adds to a plan the facts that a report shows beside it.
func Plan(p *plan.Plan) *result.Plan {
	r := &result.Plan{
		Plan: p, Cluster: overview.Identify(p.Before), Rules: slices.Concat(audit.Rules(), planrule.All()),
		Subscription:   subscription.Compare(p.Before, p.After, p.Layout.ExemptWorkloads, removableWorkers(p)),
		ComponentNames: map[cluster.Ref]string{},
	}
	r.Subscription.Notes = append(r.Subscription.Notes, p.Before.Origin().Usage.Describe())
	instances := component.Instances(p.Before, p.Layout.Components)
	recorded, _ := pool.Recorded(p.Before) // The plan reports a damaged record.
	r.ChangesLayout = recorded != nil
	r.Effects = effects(p, instances)
	r.GuardRefusals = guard.Preview(p.After, p.Layout.ExemptWorkloads, p.Pools)
	for _, in := range instances {
		if in.Object != nil {
			r.ComponentNames[in.Ref()] = in.Name
		}
	}
	return r
}

// removableWorkers searches the cluster before and after a plan at the same time, because each search is slow on a large cluster.
func removableWorkers(p *plan.Plan) subscription.Removable {
	var before removable.Result
	var wg sync.WaitGroup
	if p.Before != p.After {
		wg.Go(func() { before = removable.Find(p.Before, p.Layout.ExemptWorkloads) })
	}
	after := removable.Find(p.After, p.Layout.ExemptWorkloads)
	wg.Wait()
	if p.Before == p.After {
		before = after
	}
	return subscription.Removable{Before: before.Workers, After: after.Workers, Unknown: after.Unknown}
}
