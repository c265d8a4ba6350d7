package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Survival says what becomes of a component instance if any one node, or any one zone, is lost.
type Survival struct {
	Component string `json:"component"`
	NodeLoss  Loss   `json:"nodeLoss"`
	ZoneLoss  Loss   `json:"zoneLoss"`
}

// Loss is the worst outcome among a component's workloads, and among all nodes or all zones.
type Loss struct {
	Outcome Outcome `json:"outcome"`
	// Worst names the node or zone whose loss has the outcome. It is "" if the outcome does not depend on which is lost.
	Worst string `json:"worst,omitempty"`
	// Workload is the workload that has the outcome, unless every workload stays up.
	Workload cluster.Ref `json:"workload,omitzero"`
	// Reason is a clause, such as "each workload keeps a Ready pod".
	Reason string `json:"reason"`
}

// Outcome is what becomes of a workload after a loss.
type Outcome string

// These values appear in the JSON output.
const (
	// NotApplicable means that the component has no long-running pods, or that the cluster has no second zone.
	NotApplicable Outcome = "not-applicable"
	// StaysUp means that a Ready pod remains.
	StaysUp Outcome = "stays-up"
	// Recovers means that every Ready pod is lost, and that the forecast schedules a replacement.
	Recovers Outcome = "recovers"
	// OutcomeUnknown means that the input is incomplete, or that the forecast is uncertain.
	OutcomeUnknown Outcome = "unknown"
	// StaysDown means that every Ready pod is lost, and that no replacement starts.
	StaysDown Outcome = "stays-down"
)

var outcomesBestFirst = []Outcome{NotApplicable, StaysUp, Recovers, OutcomeUnknown, StaysDown}

// Phrase returns the words that reports show for the Outcome.
func (o Outcome) Phrase() string { return strings.ReplaceAll(string(o), "-", " ") }

// worse returns the loss with the worse outcome, or the first of two with the same outcome.
func worse(a, b Loss) Loss {
	if slices.Index(outcomesBestFirst, b.Outcome) > slices.Index(outcomesBestFirst, a.Outcome) {
		return b
	}
	return a
}

// describeOutages returns a sentence for each loss after which the component stays down.
func (s Survival) describeOutages() (sentences []string) {
	if s.NodeLoss.Outcome == StaysDown {
		sentences = append(sentences, s.NodeLoss.describe("node"))
	}
	if s.ZoneLoss.Outcome != StaysDown {
		return sentences
	}
	if s.ZoneLoss.Worst != "" && s.ZoneLoss.Reason == s.NodeLoss.Reason {
		return append(sentences, "The same holds if zone "+s.ZoneLoss.Worst+" is lost.")
	}
	return lists.AppendUnique(sentences, s.ZoneLoss.describe("zone"))
}

// describe returns the loss as a sentence. domainKind is "node" or "zone".
func (l Loss) describe(domainKind string) string {
	if l.Worst == "" {
		return capitalize(l.Reason) + "."
	}
	return fmt.Sprintf("If %s %s is lost, %s.", domainKind, l.Worst, l.Reason)
}

// SinglePointOfFailure reports the components whose Survival has the outcome StaysDown.
var SinglePointOfFailure = finding.Rule{
	Name: "single-point-of-failure", Severity: finding.Warning,
	Summary: "A component would stay down after the loss of one node or one zone.",
	Explanation: "A component stays up if each of its workloads keeps a Ready pod. If a workload has all its Ready pods on one node " +
		"or in one zone, the rule marks those nodes as not Ready and forecasts whether a replacement is scheduled. Nodes that are " +
		"already down count as lost too. Kubernetes does not replace a StatefulSet's pod while its node is down, so a StatefulSet " +
		"needs a Ready pod elsewhere.\n\n" +
		"The rule is listed as not checked if pods were not read or the forecast is uncertain. It skips the loss of a zone in a " +
		"cluster with fewer than two zones, and reports nothing for a cluster that has only one node. A plan does not check it, " +
		"because a plan only predicts where the pods will run.",
}

func checkSurvival(c *check) {
	if c.Predicted || c.require(cluster.Nodes) && len(c.nodes.all) < 2 {
		return
	}
	c.markUnchecked(component.WhyNamedIncomplete(c.Snapshot, c.Layout.Components))
	for _, s := range c.survival() {
		unknown, found := lists.Find([]Loss{s.NodeLoss, s.ZoneLoss}, func(l Loss) bool { return l.Outcome == OutcomeUnknown })
		if found && unknown.Worst != "" {
			c.markUnchecked("without " + unknown.Worst + ", " + unknown.Reason)
		} else if found {
			c.markUnchecked(unknown.Reason)
		}
		if loss := worse(s.NodeLoss, s.ZoneLoss); loss.Outcome == StaysDown {
			c.report(loss.Workload, survivalFix(s, loss), "The component %s would stay down. %s",
				s.Component, strings.Join(s.describeOutages(), " "))
		}
	}
}

func survivalFix(s Survival, loss Loss) finding.Fix {
	place := "in another zone"
	if s.ZoneLoss.Outcome != StaysDown {
		place = "on another node"
	}
	if loss.Workload.Kind == cluster.StatefulSets.Kind {
		return finding.Advicef("Run a replica of the StatefulSet %s. If it can have only one replica, plan for the outage.", place)
	}
	return finding.Advicef("Run a replica of the %s %s, or make sure that one can be scheduled there and can reach its volumes. "+
		"Otherwise, plan for the outage.", loss.Workload.Kind, place)
}
