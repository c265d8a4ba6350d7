package htmlpage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// node is a node as a card or a tile shows it.
type node struct {
	overview.Node
	// New marks a node that a plan will create.
	New bool
}

// reserved reports whether the node is exempt for as long as applications stay off it.
func (n node) reserved() bool {
	return n.Purpose == subscription.Infra || n.Purpose == subscription.Storage
}

// interest ranks the nodes that deserve a card where not all can have one.
func (n node) interest() int {
	switch {
	case n.Troubled():
		return 2
	case n.New || len(n.Components) > 0:
		return 1
	default:
		return 0
	}
}

// Troubled marks a node that is down or unhealthy, or that costs what it was set up to save.
func (n node) Troubled() bool { return n.down() || len(n.OtherProblems()) > 0 || n.lostExemption() }

func (n node) down() bool { return !n.Ready && !n.New && !n.FromInventory }

func (n node) lostExemption() bool {
	return n.reserved() && n.Count.Billable != nil && *n.Count.Billable
}

// Host and Domain split the name, so that a card can stress the part that differs.
func (n node) Host() string {
	host, rest, _ := strings.Cut(n.Name, ".")
	if strings.Trim(rest, ".0123456789") == "" {
		return n.Name // An address is not split.
	}
	return host
}

func (n node) Domain() string { return strings.TrimPrefix(n.Name, n.Host()) }

// Size is the instance type, and what the node offers to pods.
func (n node) Size() string {
	var parts []string
	if n.InstanceType != "" {
		parts = append(parts, n.InstanceType)
	}
	if n.CPU.Allocatable > 0 {
		parts = append(parts, fmt.Sprintf("%.1f CPUs and %.0f GiB for pods", float64(n.CPU.Allocatable)/1000, float64(n.Memory.Allocatable)/(1<<30)))
	}
	return strings.Join(parts, " · ")
}

// Status is the node's place in the count.
func (n node) Status() tag {
	switch {
	case n.Count.Billable == nil:
		return tag{warn, n.Count.Status()}
	case *n.Count.Billable:
		return tag{bad.when(n.lostExemption()), n.Count.Status()}
	default:
		return tag{good, n.Count.Status()}
	}
}

// States are what is unusual about the node.
func (n node) States() []tag {
	var tags []tag
	if n.New {
		tags = append(tags, tag{note, "new"})
	}
	if n.down() {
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

// Tenants are the workloads that put the node's exemption in question, and then its components.
func (n node) Tenants() []tag {
	const shown = 4
	var tags []tag
	for _, class := range []struct {
		subscription.Class
		tone
	}{{subscription.Application, bad.when(n.lostExemption())}, {subscription.Unknown, warn}} {
		workloads := slices.DeleteFunc(slices.Clone(n.Count.Workloads), func(w subscription.Workload) bool { return w.Class != class.Class })
		list := fold(workloads, shown)
		for _, w := range list.Shown {
			tags = append(tags, tag{class.tone, w.Object.Path()})
		}
		if len(list.Rest) > 0 {
			tags = append(tags, tag{class.tone, fmt.Sprintf("and %d more", len(list.Rest))})
		}
	}
	for _, name := range n.Components {
		tags = append(tags, tag{note, name})
	}
	return tags
}

// Census counts the node's pods, by class where that decides the bill.
func (n node) Census() string {
	var parts []string
	if n.reserved() {
		for _, class := range overview.Classes() {
			if pods := n.PodsIn(class); pods > 0 {
				parts = append(parts, fmt.Sprintf("%d %s", pods, class))
			}
		}
	}
	switch {
	case len(parts) > 0 && n.Pods == nil:
		return "Pods seen: " + strings.Join(parts, ", ")
	case len(parts) > 0:
		return "Pods: " + strings.Join(parts, ", ")
	case n.Pods != nil:
		return phrase.Count(*n.Pods, "pod")
	default:
		return ""
	}
}
