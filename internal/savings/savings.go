// Package savings works out how many subscriptions a cluster could save, and by which actions. It does no I/O.
//
// Each action is simulated on the cluster that the earlier ones leave: exempt nodes are won back, spare workers are removed, and
// then the components move and more workers are removed. No action needs another, so they can be ranked by their saving.
package savings

import (
	"cmp"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/utils/ptr"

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

// step is an Action before it is ranked.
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
	report *Report
	s      *cluster.Snapshot
	steps  []step
	// incomplete is true if the search for removable workers lacked its input.
	incomplete bool
}

// Of returns the savings of one cluster.
func Of(s *cluster.Snapshot, o Options) *Report {
	today, usage := subscription.Count(s, o.Effective.ExemptWorkloads), s.Origin().Usage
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

	e := &estimate{Options: o, report: r, s: s}
	e.labelStorageNodes()
	e.evictApplications()
	e.removeWorkersAndMove()
	e.rank(today, s)
	r.note("%s", usage.Describe())
	return r
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Report) need(count subscription.Report) Need {
	n := Need{count.CorePairs, count.CorePairsAtMost, count.CorePairs, count.BillableNodes, len(count.Nodes), false}
	if r.Unit == BareMetalNode {
		n.Subscriptions, n.SubscriptionsAtMost = count.BillableNodes, new(*count.BillableNodes+*count.UnknownNodes)
	}
	return n
}

// saving returns the subscriptions that one count needs more than another.
func (r *Report) saving(before, after subscription.Report) int {
	return ptr.Deref(r.need(before).Subscriptions, 0) - ptr.Deref(r.need(after).Subscriptions, ptr.Deref(r.need(before).Subscriptions, 0))
}

// count counts a cluster without some of its workers.
func (e *estimate) count(s *cluster.Snapshot, removed ...string) subscription.Report {
	return subscription.Count(s, e.Effective.ExemptWorkloads).Without(removed...)
}

// add keeps an action if it leaves fewer nodes billable, and continues from the cluster after it.
func (e *estimate) add(a Action, after *cluster.Snapshot) {
	if st := (step{Action: a, before: e.count(e.s), after: e.count(after)}); len(st.freed()) > 0 {
		e.steps, e.s = append(e.steps, st), after
	}
}

// freed names the nodes that the step makes exempt or removes.
func (st step) freed() []string {
	stillBillable := st.after.Billable()
	return lists.Filter(st.before.Billable(), func(name string) bool { return !slices.Contains(stillBillable, name) })
}

// rank orders the steps by their own saving. It then counts again after each, because core-pairs are rounded once for the cluster.
func (e *estimate) rank(count subscription.Report, s *cluster.Snapshot) {
	r, machines := e.report, newMachineRemoval(s)
	slices.SortStableFunc(e.steps, func(a, b step) int { return cmp.Compare(r.saving(b.before, b.after), r.saving(a.before, a.after)) })
	for _, st := range e.steps {
		next, a := count.WithChanges(st.before, st.after), st.Action
		a.Nodes, a.Subscriptions = st.freed(), r.saving(count, next)
		a.CorePairs = ptr.Deref(count.CorePairs, 0) - ptr.Deref(next.CorePairs, ptr.Deref(count.CorePairs, 0))
		if len(st.workers) > 0 {
			machines.addTo(&a, st.drainedFrom, st.workers)
		}
		r.Actions, r.RemovableWorkers, count = append(r.Actions, a), append(r.RemovableWorkers, st.workers...), next
	}
	slices.Sort(r.RemovableWorkers)
	r.Best = r.need(count)
	r.Best.Incomplete = e.incomplete
}

// noteKeptWorkers records why workers cannot be removed.
func (e *estimate) noteKeptWorkers(found removable.Result) {
	if e.incomplete = found.Unknown != ""; e.incomplete {
		e.report.note("It is not known whether workers could be removed: %s.", found.Unknown)
	}
	e.report.KeptWorkers = append(e.report.KeptWorkers, found.Kept...)
	same := lists.GroupBy(found.Kept, func(k removable.Kept) string { return k.Reason })
	shown, rest := lists.Shorten(same, 5)
	for _, kept := range shown {
		names := lists.Map(kept, func(k removable.Kept) string { return k.Node })
		e.report.note("%s %s cannot be removed: %s.", phrase.Plural(len(names), "Worker", "Workers"), phrase.ShortList(names), kept[0].Reason)
	}
	if len(rest) > 0 {
		e.report.note("%s cannot be removed for other reasons, which -o json lists.", phrase.Count(len(slices.Concat(rest...)), "more worker"))
	}
}
