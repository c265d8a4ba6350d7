package audit

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// AgentShutOut finds what isolation keeps out by mistake.
var AgentShutOut = finding.Rule{
	Name: "agent-shut-out", Severity: finding.Warning,
	Summary: "A taint keeps a DaemonSet off infra nodes.",
	Explanation: "Log collectors, storage drivers, DNS and security agents are meant to run on every node, and many tolerate " +
		"no taint. Nothing fails when they are missing: the routers' logs just stop arriving. A pod that started before a " +
		"NoSchedule taint keeps running until it is replaced, and sets off the alert KubeDaemonSetMisScheduled. A default " +
		"node selector shuts a DaemonSet out in the same way, unless its namespace opts out.\n\n" +
		"Most of the platform's DaemonSets have no setting for tolerations, so the taint has to change. That is an error for " +
		"the machine config daemon and the pod network, and only an info for a DaemonSet that a node can do without.",
}

// loss is what a node lacks without one of the platform's DaemonSets.
type loss struct {
	severity finding.Severity
	what     string
}

// neededDaemonSets are keyed by namespace and name.
var neededDaemonSets = map[string]loss{
	"openshift-machine-config-operator/machine-config-daemon": {finding.Error, "gets no configuration and no updates"},
	"openshift-ovn-kubernetes/ovnkube-node":                   {finding.Error, "has no pod network"},
	"openshift-sdn/sdn":                                       {finding.Error, "has no pod network"},
	"openshift-multus/multus":                                 {finding.Error, "has no pod network"},
	"openshift-dns/node-resolver":                             {finding.Warning, "cannot resolve the name of the internal registry"},
	"openshift-image-registry/node-ca":                        {finding.Warning, "does not get the certificates of registries"},
	"openshift-monitoring/node-exporter":                      {finding.Warning, "has no node metrics"},
	"openshift-cluster-node-tuning-operator/tuned":            {finding.Warning, "does not get its kernel tuning"},
}

func agentShutOut(c *check) {
	if c.sees(cluster.Nodes); len(c.infra) == 0 {
		return
	}
	if c.sees(cluster.Schedulers); !slices.ContainsFunc(c.infra, c.isolated) {
		return
	}
	if c.sees(cluster.DaemonSets); len(c.defaultSelector()) > 0 {
		c.sees(cluster.Namespaces)
	}
	for _, ds := range c.daemonSets() {
		var taints []corev1.Taint
		var barred, deselected []*corev1.Node
		for _, n := range c.infra {
			selected, untolerated := forecast.MatchDaemonSet(c.Snapshot, ds, n)
			if selected && len(untolerated) > 0 {
				barred, taints = append(barred, n), filter.AppendNew(taints, lasting(untolerated)...)
			} else if !selected && cluster.Selects(&ds.Spec.Template.Spec, n) && c.takesDefaultSelector(ds.Namespace) {
				deselected = append(deselected, n)
			}
		}
		if len(barred)+len(deselected) == 0 {
			continue
		}
		w, _ := cluster.AsWorkload(ds)
		switch class := c.classifier.Workload(w).Class; {
		case class == subscription.Application:
		case len(barred) > 0:
			c.reportBarred(ds, class, barred, taints)
		default:
			c.report(w.Ref(), fmt.Sprintf("The default node selector %s keeps it off %s.", c.defaultSelector(), nodeNames(deselected)), c.optOut(ds.Namespace))
		}
	}
}

func (c *check) reportBarred(ds *appsv1.DaemonSet, class subscription.Class, nodes []*corev1.Node, taints []corev1.Taint) {
	ref := cluster.RefOf(ds)
	message := fmt.Sprintf("It does not tolerate %s, so it cannot start on %s.", phrase.Taints(taints), nodeNames(nodes))
	if slices.ContainsFunc(c.settled(ref), func(pod *corev1.Pod) bool { return slices.Contains(nodes, c.Node(pod.Spec.NodeName)) }) {
		message += " Its pods from before the taint are still there, but will not be replaced."
	}
	if lost, needed := neededDaemonSets[ref.Path()]; needed {
		c.reportAs(lost.severity, ref, message+" Without it, a node "+lost.what+".", otherTaintFix(ds, nodes, taints))
		return
	}
	// DNS has a setting even if its object was not seen.
	if class == subscription.Platform && c.agentOf(ref) == nil && ref.Namespace != "openshift-dns" {
		c.reportAs(finding.Info, ref, message, "Nothing is needed: it is part of the platform, and has no setting for tolerations.")
		return
	}
	c.report(ref, message, c.tolerate(ds, taints))
}

// otherTaintFix is for a DaemonSet whose tolerations cannot be changed.
func otherTaintFix(ds *appsv1.DaemonSet, nodes []*corev1.Node, taints []corev1.Taint) string {
	advice := "the effect NoSchedule, which it tolerates"
	var commands []string
	taint := func(where func(*corev1.Node) bool, change string) {
		// The command fails on a node that has the taint to add, or lacks the one to remove.
		if names := phrase.Names(filter.Where(nodes, where)); len(names) > 0 {
			commands = filter.AppendNew(commands, oc(slices.Concat([]string{"adm", "taint", "nodes"}, names, []string{change})...))
		}
	}
	has := func(n *corev1.Node, t corev1.Taint) bool {
		return slices.ContainsFunc(n.Spec.Taints, func(have corev1.Taint) bool { return have.MatchTaint(&t) })
	}
	for _, t := range taints {
		if milder := (corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffectNoSchedule}); cluster.Tolerates(ds.Spec.Template.Spec.Tolerations, milder) {
			taint(func(n *corev1.Node) bool { return has(n, t) && !has(n, milder) }, milder.ToString())
		} else {
			advice = "another taint that it tolerates, or a default node selector"
		}
		taint(func(n *corev1.Node) bool { return has(n, t) }, t.Key+":"+string(t.Effect)+"-")
	}
	return lines("It has no setting for tolerations, so use "+advice+". Change any layout, MachineSet or Machine that sets the taint, and then:", lines(commands...))
}

// tolerate says how to make a DaemonSet tolerate taints, in a way that its owner will not undo.
func (s *subject) tolerate(ds *appsv1.DaemonSet, taints []corev1.Taint) string {
	var keys []string
	tolerations := slices.Clone(ds.Spec.Template.Spec.Tolerations)
	for _, t := range taints {
		keys, tolerations = filter.AppendNew(keys, t.Key), filter.AppendNew(tolerations, corev1.Toleration{Key: t.Key, Operator: corev1.TolerationOpExists})
	}
	prose := fmt.Sprintf("Add a toleration for %s, with operator Exists, through the object that controls it:", phrase.List(keys))
	for _, in := range s.instances {
		if u, _ := in.SummarizeSkipped(func(ref cluster.Ref) bool { return ref == cluster.RefOf(ds) }); len(u.Workloads) > 0 {
			return lines(u.Message+" "+u.Fix, ocOn("edit", in.Ref()))
		}
	}
	switch in := s.agentOf(cluster.RefOf(ds)); {
	case in != nil && in.Unmanaged:
		return lines(fmt.Sprintf("Set managementState to Managed, and add a toleration for %s, with operator Exists:", phrase.List(keys)), ocOn("edit", in.Ref()))
	case in != nil && in.wish.Manage && s.layoutTolerates(taints):
		return s.byTool("", "apply", "--until", "agents")
	case in != nil:
		return cmp.Or(s.tolerationPatches(*in, taints), lines(prose, ocOn("edit", in.Ref())))
	case len(ds.OwnerReferences) > 0:
		owner := ds.OwnerReferences[0]
		return lines(prose, ocOn("edit", cluster.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: ds.Namespace, Name: owner.Name}))
	}
	w, _ := cluster.AsWorkload(ds)
	if class := s.classifier.Workload(w).Class; class == subscription.Platform || class == subscription.Product {
		return fmt.Sprintf("Add a toleration for %s, with operator Exists, in the settings of its operator.", phrase.List(keys))
	}
	return ocPatch(cluster.RefOf(ds), nested(tolerations, "spec", "template", "spec", "tolerations"))
}

// layoutTolerates reports whether apply gives agents a toleration for each taint. It does so only for the pools' own.
func (s *subject) layoutTolerates(taints []corev1.Taint) bool {
	layout, err := pool.Resolve(s.Snapshot, s.Layout, nil)
	return err == nil && !slices.ContainsFunc(taints, func(t corev1.Taint) bool {
		return !slices.ContainsFunc(layout.Pools, func(p *pool.Pool) bool {
			return slices.ContainsFunc(p.ToTolerate(), func(own corev1.Taint) bool { return own.Key == t.Key })
		})
	})
}

// tolerationPatches returns the commands that add tolerations to an agent's object, or "" if merge patches cannot.
func (s *subject) tolerationPatches(in instance, taints []corev1.Taint) string {
	move, err := in.MoveTo(component.Target{Taints: taints, Nodes: s.infra})
	object, custom := in.Object.(*unstructured.Unstructured)
	if err != nil || !custom || !in.Agent || in.Absent || in.NeedsEviction {
		return ""
	}
	var commands []string
	if in.Disruption.TakesDisksOn != nil && len(move.Changes()) > 0 {
		commands = append(commands, "With the toleration it also takes the disks that its device classes match on those nodes. If you want that:")
	}
	for _, change := range move.Changes() {
		// The lookup fails for a path that leads through a list.
		if _, _, err := unstructured.NestedFieldNoCopy(object.Object, change.Field.Path...); err != nil || len(change.Field.Inner) > 0 {
			return ""
		}
		commands = append(commands, ocPatch(in.Ref(), nested(change.Value, change.Field.Path...)))
	}
	return lines(commands...)
}

func (s *subject) optOut(namespace string) string {
	return ocOn("annotate", cluster.Namespaces.Ref("", namespace), "--overwrite", s.selectorAnnotation(namespace)+"=")
}

// takesDefaultSelector reports whether the cluster's default node selector applies in a namespace.
func (s *subject) takesDefaultSelector(namespace string) bool {
	ns := s.Namespace(namespace)
	if ns == nil || len(s.defaultSelector()) == 0 {
		return false
	}
	_, own := ns.Annotations[s.selectorAnnotation(namespace)]
	return !own
}

// agentOf returns the instance that sets a DaemonSet's tolerations, or nil.
func (s *subject) agentOf(ds cluster.Ref) *instance {
	for i, in := range s.instances {
		if slices.ContainsFunc(in.PlacementFields, func(p component.PlacementField) bool { return slices.Contains(p.Workloads, ds) }) {
			return &s.instances[i]
		}
	}
	return nil
}

func (s *subject) daemonSets() []*appsv1.DaemonSet {
	return cluster.List[*appsv1.DaemonSet](s.Snapshot, cluster.DaemonSets)
}
