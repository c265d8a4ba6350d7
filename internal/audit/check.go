package audit

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// wholeCluster is the object of a finding that is not about one node or workload.
var wholeCluster = cluster.Infrastructures.Ref("", "cluster")

// auditContext holds the audited cluster and the facts about it that several rules need.
type auditContext struct {
	*cluster.Snapshot
	Options
	classifier *subscription.Classifier
	nodes      nodeGroups
	isolation  isolation
	offering   offering
	instances  instances
	// placementCheck caches the result of placement-unschedulable for isUnschedulable.
	placementCheck *check
	// resolvedLayout, survival and atMinimum are computed on first use.
	resolvedLayout func() (pool.Layout, error)
	survival       func() []Survival
	atMinimum      func() clusterAtMinimum
}

func newAuditContext(s *cluster.Snapshot, o Options) *auditContext {
	instances := findInstances(s, o.Layout.Components)
	ctx := &auditContext{
		Snapshot:       s,
		Options:        o,
		classifier:     subscription.NewClassifier(s, o.Layout.ExemptWorkloads),
		nodes:          groupNodes(s, instances),
		isolation:      isolationOf(s),
		offering:       offering(s.Topology()),
		instances:      instances,
		resolvedLayout: sync.OnceValues(func() (pool.Layout, error) { return pool.Resolve(s, o.Layout, nil) }),
	}
	ctx.survival = sync.OnceValue(func() []Survival { return forecastSurvival(ctx) })
	ctx.atMinimum = sync.OnceValue(func() clusterAtMinimum { return simulateMinimum(ctx) })
	return ctx
}

// isUnschedulable reports whether the rule placement-unschedulable has a finding on the workload.
func (ctx *auditContext) isUnschedulable(workload cluster.Ref) bool {
	if ctx.placementCheck == nil {
		ctx.placementCheck = rule{PlacementUnschedulable, checkPlacement}.run(ctx)
	}
	return ctx.placementCheck.reported[workload]
}

// check is one run of one rule. It collects the rule's findings, and the reasons why the rule could not be fully checked.
//
// The input may be incomplete, so a rule declares what it depends on with the require methods. Each method returns true if
// the objects were read. Otherwise it marks the rule as not checked and returns false. Many rules ignore the result, and go on
// to report the problems of the objects that were read.
type check struct {
	*auditContext
	rule             finding.Rule
	findings         []finding.Finding
	reported         map[cluster.Ref]bool
	uncheckedReasons []string
	// unreadComponents names the components whose settings were not read. The report gives only firstUnreadReason for all
	// of them, because their reasons are nearly the same.
	unreadComponents  []string
	firstUnreadReason string
}

func (r rule) run(ctx *auditContext) *check {
	c := &check{auditContext: ctx, rule: r.Rule, reported: map[cluster.Ref]bool{}}
	if ctx.TargetVersion != nil || !NeedsTargetVersion(r.Name) {
		r.check(c)
	}
	return c
}

// report adds a finding with the rule's own severity.
func (c *check) report(object cluster.Ref, fix finding.Fix, format string, args ...any) {
	c.reportAs(c.rule.Severity, object, fix, format, args...)
}

// reportAs adds a finding, unless the rule already has one on the object.
func (c *check) reportAs(severity finding.Severity, object cluster.Ref, fix finding.Fix, format string, args ...any) {
	if !c.reported[object] {
		f := c.rule.On(object, fmt.Sprintf(format, args...), fix)
		f.Severity = severity
		c.findings = append(c.findings, f)
		c.reported[object] = true
	}
}

// markUnchecked records a reason why the rule was not fully checked. It does nothing if the reason is empty.
func (c *check) markUnchecked(reason string) {
	if reason != "" {
		c.uncheckedReasons = lists.AppendUnique(c.uncheckedReasons, reason)
	}
}

// whyUnchecked says why the rule was not fully checked, or returns "".
func (c *check) whyUnchecked() string {
	if len(c.unreadComponents) > 0 {
		c.markUnchecked(fmt.Sprintf("the settings of %s were not read (%s)", phrase.ShortList(c.unreadComponents), c.firstUnreadReason))
	}
	return strings.Join(shortenClauses(c.uncheckedReasons), "; ")
}

// require reports whether every object of the kinds was read. It stops at the first kind that was not.
func (c *check) require(kinds ...cluster.Kind) bool {
	return every(kinds, func(kind cluster.Kind) bool { return c.requireIn("", kind) })
}

// requireIn reports whether every object of a kind was read in a namespace, or in the whole cluster for "".
func (c *check) requireIn(namespace string, kind cluster.Kind) bool {
	reason := c.WhyIncomplete(kind, namespace)
	c.markUnchecked(reason)
	return reason == ""
}

// requireVersion reports whether the cluster's OpenShift version is known.
func (c *check) requireVersion() bool {
	if c.Version() == nil {
		c.markUnchecked("the cluster's version is not known")
	}
	return c.Version() != nil
}

// requirePlacement reports whether the node selectors and tolerations of a component instance were read.
func (c *check) requirePlacement(in instance) bool {
	switch {
	case in.WhyIncomplete != "":
		c.unreadComponents = lists.AppendUnique(c.unreadComponents, in.Component())
		c.firstUnreadReason = cmp.Or(c.firstUnreadReason, in.WhyIncomplete)
	case in.ConfigError != "":
		c.markUnchecked("the placement of " + in.Name + " cannot be read: " + in.ConfigError)
	}
	return in.WhyIncomplete == "" && in.ConfigError == ""
}

// requireObject reports whether an object was read, or is known not to exist. It is true for an object whose kind is not
// one of the given kinds.
func (c *check) requireObject(ref cluster.Ref, kinds ...cluster.Kind) bool {
	return c.Get(ref) != nil || every(kinds, func(kind cluster.Kind) bool {
		return kind.GroupKind() != ref.GroupKind() || c.requireIn(ref.Namespace, kind)
	})
}

// requireWorkloads reports whether each workload that the placement fields control was read, or is known not to exist.
func (c *check) requireWorkloads(fields ...component.PlacementField) bool {
	complete := true
	for _, field := range fields {
		if !every(field.Workloads, func(ref cluster.Ref) bool { return c.requireObject(ref, cluster.CoreKinds()...) }) {
			complete = false
		}
	}
	return complete
}
