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

// machineRemoval writes the commands that remove workers. It remembers the earlier ones, because oc scale takes a total, and
// because the pods of an earlier drain may have moved to the workers of a later one.
type machineRemoval struct {
	s            *cluster.Snapshot
	removed      map[string]int32
	withEmptyDir sets.Set[string]
}

func newMachineRemoval(s *cluster.Snapshot) machineRemoval {
	return machineRemoval{s, map[string]int32{}, sets.New[string]()}
}

// addTo adds the commands that drain and remove workers to an action. drainedFrom is the cluster at the time of the drain.
func (m machineRemoval) addTo(a *Action, drainedFrom *cluster.Snapshot, workers []string) {
	advise := func(format string, args ...any) {
		a.Advice = strings.TrimSpace(a.Advice + " " + fmt.Sprintf(format, args...))
	}
	if a.Command == nil && a.Advice != "" {
		// The drain is safe only after what the advice says, so it must not be there to paste.
		advise("Then run `oc infra savings` again, for the commands that remove the workers.")
		return
	}
	drainCommand := slices.Concat([]string{"oc", "adm", "drain"}, workers, []string{"--ignore-daemonsets"})
	if owners := sets.List(m.withEmptyDir.Insert(withEmptyDir(drainedFrom, workers)...)); len(owners) > 0 {
		drainCommand = append(drainCommand, "--delete-emptydir-data")
		advise("The drain deletes the emptyDir data of %s.", phrase.ShortList(owners))
	}
	commands := append(a.Commands(), drainCommand)

	nodes := lists.Map(workers, m.s.Node)
	for _, group := range lists.GroupBy(nodes, m.machineSetOf) {
		name, names := m.machineSetOf(group[0]), phrase.Names(group)
		if set := m.s.MachineSet(name); set != nil {
			current := pool.Replicas(set) - m.removed[name]
			m.removed[name] += int32(len(group))
			annotate := []string{"oc", "-n", set.Namespace, "annotate", "--overwrite"}
			for _, n := range group {
				annotate = append(annotate, finding.Argument(cluster.RefOf(m.s.MachineOf(n))))
			}
			commands = append(commands, append(annotate, cluster.DeleteMachineAnnotation+"=true"), []string{
				"oc", "-n", set.Namespace, "scale", finding.Argument(cluster.RefOf(set)),
				// If an earlier action was left out, or the MachineSet has changed, the command fails instead of deleting another Machine.
				fmt.Sprint("--current-replicas=", current), fmt.Sprint("--replicas=", max(0, pool.Replicas(set)-m.removed[name])),
			})
			if pool.IsAutoscaled(set) {
				advise("MachineSet %s is autoscaled, so lower the minimum of its MachineAutoscaler too.", name)
			}
		} else if slices.ContainsFunc(group, isManaged) {
			advise("Then remove the machines of %s with the tool that manages them.", phrase.ShortList(names))
		} else {
			commands = append(commands, append([]string{"oc", "delete", "node"}, names...))
			advise("Shut down %s after the drain, because a running kubelet registers its node again.", phrase.ShortList(names))
		}
	}
	a.Command, a.Then = commands[0], commands[1:]
}

// machineSetOf returns the name of a node's MachineSet, or "".
func (m machineRemoval) machineSetOf(n *corev1.Node) string {
	if machine := m.s.MachineOf(n); machine != nil && m.s.MachineSet(cluster.MachineSetName(machine)) != nil {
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
		if len(nodedata.OfPod(s, pod.Namespace, &pod.Spec).Of(nodedata.EmptyDir)) > 0 {
			owners.Insert(s.Owner(pod).String())
		}
	}
	return sets.List(owners)
}
