package htmlpage

import (
	"fmt"
	"strings"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// node is a node as the page draws it: as a card with its details, or as a small tile.
type node struct {
	overview.Node
	// New marks a node that a plan will create.
	New bool
	// ID is the HTML ID of the node's card or tile.
	ID string
}

func (n node) isInfraOrStorage() bool {
	return n.Purpose == subscription.Infra || n.Purpose == subscription.Storage
}

// priority decides which nodes get a card when there are too many for all to have one.
func (n node) priority() int {
	switch {
	case n.HasProblem():
		return 2
	case n.New || len(n.Components) > 0:
		return 1
	default:
		return 0
	}
}

// HasProblem reports whether the node is unhealthy, or is an infra or storage node that is billable.
func (n node) HasProblem() bool {
	return n.notReady() || len(n.OtherProblems()) > 0 || n.LostExemption()
}

func (n node) notReady() bool { return !n.Ready && !n.New && !n.FromInventory }

// Host returns the node's name without its domain, so that a card can emphasize the part that differs between nodes.
func (n node) Host() string {
	host, rest, _ := strings.Cut(n.Name, ".")
	if strings.Trim(rest, ".0123456789") == "" {
		return n.Name // An IP address is not split.
	}
	return host
}

func (n node) Domain() string { return strings.TrimPrefix(n.Name, n.Host()) }

// Size gives the instance type and the allocatable CPU and memory.
func (n node) Size() string {
	var parts []string
	if n.InstanceType != "" {
		parts = append(parts, n.InstanceType)
	}
	if n.CPU.Allocatable > 0 {
		cpus := float64(n.CPU.Allocatable) / 1000
		gibibytes := float64(n.Memory.Allocatable) / (1 << 30)
		parts = append(parts, fmt.Sprintf("%.1f CPUs and %.0f GiB for pods", cpus, gibibytes))
	}
	return strings.Join(parts, " · ")
}

// Status says whether the node is billable.
func (n node) Status() tag {
	switch {
	case n.Count.Billable == nil:
		return tag{warn, n.Count.Status()}
	case *n.Count.Billable:
		return tag{bad.when(n.LostExemption()), n.Count.Status()}
	default:
		return tag{good, n.Count.Status()}
	}
}

// States lists the node's unusual conditions.
func (n node) States() []tag {
	var tags []tag
	if n.New {
		tags = append(tags, tag{note, "new"})
	}
	if n.notReady() {
		tags = append(tags, tag{bad, "not Ready"})
	}
	for _, reason := range n.OtherProblems() {
		tags = append(tags, tag{bad, reason})
	}
	if n.Cordoned {
		tags = append(tags, tag{warn, "cordoned"})
	}
	return tags
}

// WorkloadTags names the workloads that make or may make the node billable, and then the node's components.
func (n node) WorkloadTags() []tag {
	const shown = 4
	var tags []tag
	addClass := func(class subscription.Class, s style) {
		workloads := collapse(lists.Filter(n.Count.Workloads, func(w subscription.Workload) bool { return w.Class == class }), shown)
		for _, w := range workloads.Shown {
			tags = append(tags, tag{s, w.Object.Path()})
		}
		if len(workloads.Rest) > 0 {
			tags = append(tags, tag{s, fmt.Sprintf("and %d more", len(workloads.Rest))})
		}
	}
	addClass(subscription.Application, bad.when(n.LostExemption()))
	addClass(subscription.Unknown, warn)
	for _, name := range n.Components {
		tags = append(tags, tag{note, name})
	}
	return tags
}

// PodSummary counts the node's pods. On an infra or storage node it counts them by class, because the classes decide whether
// the node is billable.
func (n node) PodSummary() string {
	var parts []string
	if n.isInfraOrStorage() {
		for _, class := range overview.Classes() {
			if pods := n.PodsIn(class); pods > 0 {
				parts = append(parts, fmt.Sprintf("%d %s", pods, class))
			}
		}
	}
	switch {
	case len(parts) > 0 && n.Pods == nil:
		return "Pods that could be read: " + strings.Join(parts, ", ")
	case len(parts) > 0:
		return "Pods: " + strings.Join(parts, ", ")
	case n.Pods != nil:
		return phrase.Count(*n.Pods, "pod")
	default:
		return ""
	}
}
