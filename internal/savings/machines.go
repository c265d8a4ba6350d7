package savings

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/nodedata"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// machineRemoval writes the commands that remove workers, for one action after another.
type machineRemoval struct {
	snapshot *cluster.Snapshot
	// removed counts the Machines that earlier actions remove from each MachineSet, because oc scale takes the new total.
	removed map[string]int32
	// withEmptyDir names the drained workloads that have an emptyDir. It includes those of earlier actions, because their pods
	// may have moved to the workers of a later action.
	withEmptyDir sets.Set[string]
}

func newMachineRemoval(s *cluster.Snapshot) machineRemoval {
	return machineRemoval{snapshot: s, removed: map[string]int32{}, withEmptyDir: sets.New[string]()}
}

// addTo adds the commands that drain and remove workers to an action. drainedFrom is the cluster at the time of the drain.
func (m machineRemoval) addTo(a *Action, drainedFrom *cluster.Snapshot, workers []string) {
	if a.Command == nil && a.Advice != "" {
		// The drain is safe only after the user has followed the advice, so its command is not offered yet.
		a.advise("Then run `oc infra savings` again, for the commands that remove the workers.")
		return
	}
	drainCommand := slices.Concat([]string{"oc", "adm", "drain"}, workers, []string{"--ignore-daemonsets"})
	m.withEmptyDir.Insert(withEmptyDir(drainedFrom, workers)...)
	if m.withEmptyDir.Len() > 0 {
		drainCommand = append(drainCommand, "--delete-emptydir-data")
		a.advise("The drain deletes the emptyDir data of %s.", phrase.ShortList(sets.List(m.withEmptyDir)))
	}
	commands := append(a.Commands(), drainCommand)

	for _, nodes := range lists.GroupBy(lists.Map(workers, m.snapshot.Node), m.machineSetOf) {
		names := phrase.Names(nodes)
		switch set := m.snapshot.MachineSet(m.machineSetOf(nodes[0])); {
		case set != nil:
			commands = append(commands, m.scaleDown(set.Name, nodes)...)
			if pool.IsAutoscaled(set) {
				a.advise("MachineSet %s is autoscaled, so lower the minimum of its MachineAutoscaler too.", set.Name)
			}
		case slices.ContainsFunc(nodes, isManaged):
			a.advise("Then remove the machines of %s with the tool that manages them.", phrase.ShortList(names))
		default:
			commands = append(commands, append([]string{"oc", "delete", "node"}, names...))
			a.advise("Shut down %s after the drain, because a running kubelet registers its node again.", phrase.ShortList(names))
		}
	}
	a.Command, a.Then = commands[0], commands[1:]
}

func (a *Action) advise(format string, args ...any) {
	a.Advice = strings.TrimSpace(a.Advice + " " + fmt.Sprintf(format, args...))
}

// scaleDown returns the commands that make a MachineSet delete the Machines of the given nodes.
func (m machineRemoval) scaleDown(machineSet string, nodes []*corev1.Node) [][]string {
	set := m.snapshot.MachineSet(machineSet)
	machines := lists.Map(nodes, func(n *corev1.Node) string { return finding.TypeAndName(cluster.RefOf(m.snapshot.MachineOf(n))) })
	current := pool.Replicas(set) - m.removed[set.Name]
	m.removed[set.Name] += int32(len(nodes))
	oc := []string{"oc", "-n", set.Namespace}
	return [][]string{
		slices.Concat(oc, []string{"annotate", "--overwrite"}, machines, []string{cluster.DeleteMachineAnnotation + "=true"}),
		slices.Concat(oc, []string{
			"scale", finding.TypeAndName(cluster.RefOf(set)),
			// If an earlier action was left out, or the MachineSet has changed, the command fails instead of deleting another Machine.
			fmt.Sprint("--current-replicas=", current), fmt.Sprint("--replicas=", max(0, current-int32(len(nodes)))),
		}),
	}
}

// machineSetOf returns the name of a node's MachineSet, or "".
func (m machineRemoval) machineSetOf(n *corev1.Node) string {
	if machine := m.snapshot.MachineOf(n); machine != nil && m.snapshot.MachineSet(cluster.MachineSetName(machine)) != nil {
		return cluster.MachineSetName(machine)
	}
	return ""
}

// isManaged reports whether a controller may replace a node that is deleted.
func isManaged(n *corev1.Node) bool {
	return n.Annotations[cluster.MachineAnnotation] != "" || cluster.HasLabel(n, cluster.NodePoolLabel)
}

// withEmptyDir names the workloads on the nodes that have an emptyDir.
func withEmptyDir(s *cluster.Snapshot, nodes []string) []string {
	owners := sets.New[string]()
	for _, pod := range lists.FlatMap(nodes, func(name string) []*corev1.Pod { return drain.Pods(s, name) }) {
		if len(nodedata.OfPod(s, pod.Namespace, &pod.Spec).OfKinds(nodedata.EmptyDir)) > 0 {
			owners.Insert(s.Owner(pod).String())
		}
	}
	return sets.List(owners)
}
