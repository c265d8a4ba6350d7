// Package savings works out how many subscriptions a cluster could save, and by which actions. It does no I/O.
//
// The actions are simulated in a fixed order, each on the cluster that the earlier ones leave. First, infra and storage nodes that
// are billable are made exempt. Then the workers that are not needed are removed. Last, the components move, and the workers that
// the move frees are removed. No action depends on another, so the report can rank them by their saving.
package savings

import (
	"cmp"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/removable"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// Options say which layout the savings are for.
type Options struct {
	// Given is the layout that the user gave, or nil. Effective is that layout, or else the recorded one.
	Given     *v1alpha1.InfraLayoutSpec
	Effective v1alpha1.InfraLayoutSpec
}

// step is a simulated Action whose saving and removal commands are not yet known, because they depend on its rank.
type step struct {
	Action
	// before and after are the counts around the action, in the order of the simulation.
	before, after subscription.Report
	// workers are drained and removed after the action's own commands.
	workers []string
	// drainedFrom is the cluster that the workers are drained in.
	drainedFrom *cluster.Snapshot
}

// estimate holds the cluster as the steps so far leave it.
type estimate struct {
	Options
	report   *Report
	snapshot *cluster.Snapshot
	steps    []step
	// removable is the result of the latest search for removable workers. The steps so far remove all of its Workers.
	removable removable.Result
	// counts caches the count of each Snapshot, because counting classifies every pod of the infra nodes.
	counts map[*cluster.Snapshot]subscription.Report
}

// Of returns the savings of one cluster.
func Of(s *cluster.Snapshot, o Options) *Report {
	today := subscription.Count(s, o.Effective.ExemptWorkloads)
	usage := s.Origin().Usage
	r := &Report{
		Cluster: overview.Identify(s), Unit: CorePair, Actions: []Action{}, RemovableWorkers: []string{}, KeptWorkers: []removable.Kept{},
		UsageSource: usage.Source(), Notes: slices.Clone(today.Notes), Notice: subscription.Notice, Live: s.Origin().Live,
	}
	// On the platforms None and External, the nodes may be virtual machines, for which there is no subscription by the server.
	if s.Platform() == configv1.BareMetalPlatformType && today.BareMetalNodes != nil &&
		(today.CorePairs == nil || *today.BareMetalNodes < *today.CorePairs) {
		r.Unit = BareMetalNode
		r.note("The cluster is counted by the server, because that takes fewer subscriptions than core-pairs would.")
	}
	r.Today = r.need(today)
	r.Best = r.Today
	if r.Today.Subscriptions == nil {
		r.Best.Incomplete = true
		r.Move.Summary = "The worth of infra nodes is not known, because the nodes could not be counted."
		return r
	}

	e := &estimate{Options: o, report: r, snapshot: s, counts: map[*cluster.Snapshot]subscription.Report{s: today}}
	e.labelStorageNodes()
	e.evictApplications()
	e.removeSpareWorkers()
	e.moveComponents()
	e.noteKeptWorkers()
	e.rank(today, s)
	r.note("%s", usage.Describe())
	return r
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Report) need(count subscription.Report) Need {
	n := Need{
		Subscriptions: count.CorePairs, SubscriptionsAtMost: count.CorePairsAtMost,
		CorePairs: count.CorePairs, BillableNodes: count.BillableNodes, Machines: len(count.Nodes),
	}
	if r.Unit == BareMetalNode {
		n.Subscriptions = count.BillableNodes
		n.SubscriptionsAtMost = new(*count.BillableNodes + *count.UnknownNodes)
	}
	return n
}

// saving returns how many fewer subscriptions the cluster needs after a change.
func (r *Report) saving(before, after subscription.Report) int {
	return decrease(r.need(before).Subscriptions, r.need(after).Subscriptions)
}

// decrease returns before minus after, or 0 if either is not known.
func decrease(before, after *int) int {
	if before == nil || after == nil {
		return 0
	}
	return *before - *after
}

// count counts the subscriptions of a cluster, without the removed workers.
func (e *estimate) count(s *cluster.Snapshot, removed ...string) subscription.Report {
	if _, counted := e.counts[s]; !counted {
		e.counts[s] = subscription.Count(s, e.Effective.ExemptWorkloads)
	}
	return e.counts[s].Without(removed...)
}

// add keeps an action if it leaves fewer nodes billable, and continues from the cluster after it.
func (e *estimate) add(a Action, after *cluster.Snapshot) {
	st := step{Action: a, before: e.count(e.snapshot), after: e.count(after)}
	if len(st.freed()) > 0 {
		e.steps = append(e.steps, st)
		e.snapshot = after
	}
}

// freed names the nodes that the step makes exempt or removes.
func (st step) freed() []string {
	stillBillable := st.after.Billable()
	return lists.Filter(st.before.Billable(), func(name string) bool { return !slices.Contains(stillBillable, name) })
}

// rank adds the steps to the report, with the largest saving first. It then works out each saving again in that order, because
// core-pairs are rounded once for the whole cluster, so a saving depends on the actions before it.
func (e *estimate) rank(today subscription.Report, s *cluster.Snapshot) {
	r := e.report
	slices.SortStableFunc(e.steps, func(a, b step) int { return cmp.Compare(r.saving(b.before, b.after), r.saving(a.before, a.after)) })
	machines := newMachineRemoval(s)
	count := today
	for _, st := range e.steps {
		next := count.WithChanges(st.before, st.after)
		a := st.Action
		a.Nodes = st.freed()
		a.Subscriptions = r.saving(count, next)
		a.CorePairs = decrease(count.CorePairs, next.CorePairs)
		if len(st.workers) > 0 {
			machines.addTo(&a, st.drainedFrom, st.workers)
		}
		r.Actions = append(r.Actions, a)
		r.RemovableWorkers = append(r.RemovableWorkers, st.workers...)
		count = next
	}
	slices.Sort(r.RemovableWorkers)
	r.Best = r.need(count)
	r.Best.Incomplete = e.removable.Unknown != ""
}

// noteKeptWorkers records why workers cannot be removed.
func (e *estimate) noteKeptWorkers() {
	found := e.removable
	if found.Unknown != "" {
		e.report.note("It is not known whether workers could be removed: %s.", found.Unknown)
	}
	e.report.KeptWorkers = append(e.report.KeptWorkers, found.Kept...)
	byReason := lists.GroupBy(found.Kept, func(k removable.Kept) string { return k.Reason })
	shown, rest := lists.Shorten(byReason, 5)
	for _, kept := range shown {
		names := lists.Map(kept, func(k removable.Kept) string { return k.Node })
		e.report.note("%s %s cannot be removed: %s.", phrase.Plural(len(names), "Worker", "Workers"), phrase.ShortList(names), kept[0].Reason)
	}
	if len(rest) > 0 {
		e.report.note("%s cannot be removed for other reasons, which -o json lists.", phrase.Count(len(slices.Concat(rest...)), "more worker"))
	}
}
