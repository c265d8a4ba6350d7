package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// TooFewInfraNodes counts the nodes that components can use.
var TooFewInfraNodes = finding.Rule{
	Name: "too-few-infra-nodes", Severity: finding.Warning,
	Summary: "There are fewer than three infra nodes.",
	Explanation: "The router, the registry and most of monitoring run two replicas that may not share a node. With two infra " +
		"nodes, losing or upgrading one leaves each of them with a single replica; with one, they cannot all be placed. " +
		"Storage and control-plane nodes count only if a component is pinned to them. A cluster that has only control-plane " +
		"nodes is not checked, and ROSA and OpenShift Dedicated may have the two that the service provides.",
}

// managedInfraNodes is what ROSA and OpenShift Dedicated give a cluster in one zone.
const managedInfraNodes = 2

func tooFewInfraNodes(c *check) {
	if !c.sees(cluster.Nodes) || c.controlPlaneOnly() || len(c.hosts) >= pool.DefaultReplicas {
		return
	}
	if c.managed() && (len(c.hosts) >= managedInfraNodes || c.Topology().Shape == cluster.Hosted) {
		return
	}
	message := fmt.Sprintf("With only %s (%s), components have nowhere to go while a node is down or being upgraded.",
		phrase.Count(len(c.hosts), "infra node"), nodeNames(c.hosts))
	if len(c.hosts) == 0 {
		message = "There are no infra nodes, so the platform's components take room on billable nodes."
	}
	c.report(wholeCluster, message, c.unlessManaged(c.moreNodesFix(pool.DefaultReplicas-len(c.hosts))))
}

func (s *subject) moreNodesFix(missing int) string {
	switch empty := s.emptyInfraSets(); {
	case len(empty) > 0:
		return scaleUp(empty[:min(len(empty), missing)], missing)
	case len(s.hosts) == 0:
		return s.byTool("", "plan")
	case len(s.infra) == 0:
		return "Give more nodes the labels and taints that these have."
	case s.Topology().Shape == cluster.Hosted:
		return "Raise the replicas of their NodePool, on the cluster that hosts the control plane."
	}
	if set := s.setOf(s.infra[0]); set != nil && set.Spec.Replicas != nil && cluster.HasInfraLabel(templateNode(set)) {
		return lines("Add machines, in other zones if you can, or else to this set:",
			ocOn("scale", cluster.RefOf(set), fmt.Sprintf("--replicas=%d", int(*set.Spec.Replicas)+missing)))
	}
	return "Plan for three: `--replicas 3` creates machines, and `--nodes` adopts existing nodes."
}

// emptyInfraSets returns the infra MachineSets that are scaled to zero, those in zones without an infra node first.
func (s *subject) emptyInfraSets() []*machinev1.MachineSet {
	var first, rest []*machinev1.MachineSet
	covered := zonesOf(s.hosts)
	for _, set := range s.MachineSets() {
		if pool.Replicas(set) > 0 || !cluster.IsInfra(templateNode(set)) {
			continue
		}
		if zone := machineset.Zone(s.Snapshot, set); slices.Contains(covered, zone) {
			rest = append(rest, set)
		} else {
			first, covered = append(first, set), append(covered, zone)
		}
	}
	return append(first, rest...)
}

// scaleUp shares machines out over sets that have none.
func scaleUp(sets []*machinev1.MachineSet, machines int) string {
	fix := []string{fmt.Sprintf("Scale up %s, which now %s 0 replicas:", phrase.List(phrase.Names(sets)), agree(len(sets), "has", "have"))}
	for i, set := range sets {
		fix = append(fix, ocOn("scale", cluster.RefOf(set), fmt.Sprintf("--replicas=%d", (machines+len(sets)-1-i)/len(sets))))
	}
	return lines(fix...)
}

// SingleZone finds infra nodes that are less spread out than the cluster.
var SingleZone = finding.Rule{
	Name: "single-zone", Severity: finding.Warning,
	Summary: "The infra nodes are all in one zone, out of several.",
	Explanation: "Applications that are spread over zones survive the loss of one only if the routers do too. With every infra " +
		"node in one zone, losing it takes down ingress, the registry and monitoring for the whole cluster. Where there are " +
		"several pools, each is checked by itself.",
}

func singleZone(c *check) {
	all := zonesOf(c.nodes)
	if !c.sees(cluster.Nodes) || len(all) < 2 {
		return
	}
	pools := map[string][]*corev1.Node{}
	for _, n := range c.hosts {
		name := n.Labels[v1alpha1.PoolLabel]
		pools[name] = append(pools[name], n)
	}
	var faults []string
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		zones := zonesOf(pools[name])
		if len(zones) != 1 || slices.ContainsFunc(pools[name], func(n *corev1.Node) bool { return cluster.Zone(n) == "" }) {
			continue
		}
		if len(pools) == 1 {
			faults = append(faults, "Every infra node is in "+zones[0])
		} else {
			faults = append(faults, fmt.Sprintf("The pool of %s is only in %s", nodeNames(pools[name]), zones[0]))
		}
	}
	if len(faults) == 0 {
		return
	}
	fix := fmt.Sprintf("Spread the infra nodes over %s: set `machines.zones` in the layout, or adopt nodes there.", phrase.List(all))
	if elsewhere := filter.Where(c.emptyInfraSets(), func(set *machinev1.MachineSet) bool {
		return !slices.Contains(zonesOf(c.hosts), machineset.Zone(c.Snapshot, set))
	}); len(elsewhere) > 0 {
		fix = scaleUp(elsewhere, len(elsewhere))
	}
	c.report(wholeCluster, strings.Join(faults, ". ")+", so losing that zone takes down what runs there for the whole cluster.", c.unlessManaged(fix))
}

func zonesOf(nodes []*corev1.Node) []string {
	var zones []string
	for _, n := range nodes {
		if zone := cluster.Zone(n); zone != "" {
			zones = filter.AppendNew(zones, zone)
		}
	}
	slices.Sort(zones)
	return zones
}

// Undersized compares infra nodes with Red Hat's guideline, and with what runs on them.
var Undersized = finding.Rule{
	Name: "undersized", Severity: finding.Warning,
	Summary: "Infra nodes are below Red Hat's sizing table, or cannot lose a node.",
	Explanation: "Prometheus uses far more memory than it requests, and more with each node and namespace. Red Hat's " +
		"guideline for each node that may run it is 4 CPUs and 24 GB up to 27 workers and 500 namespaces, 8 and 48 up to " +
		"120 and 1,000, 16 and 128 up to 252 and 4,000, and 32 and 128 above that. It covers only monitoring, ingress and " +
		"the registry: logging and other products come on top.\n\n" +
		"The rule also takes each infra node away in turn, and fires if the pods that are pinned to infra nodes would find no room on the rest.\n\n" +
		"Dedicated storage nodes are judged together: Data Foundation needs three, with room for 16 CPUs and 40 GiB of requests.",
}

// sizing is the table in modules/infrastructure-node-sizing.adoc of openshift/openshift-docs.
var sizing = []struct{ workers, namespaces, cpus, gigabytes int }{
	{27, 500, 4, 24}, {120, 1000, 8, 48}, {252, 4000, 16, 128}, {501, 4000, 32, 128},
}

func undersized(c *check) {
	if !c.sees(cluster.Nodes) {
		return
	}
	var faults []string
	if len(c.hosts) > 0 {
		faults = slices.Concat(c.belowTable(), c.withoutSpareRoom())
	}
	if storage := filter.Where(c.nodes, cluster.IsStorage); slices.ContainsFunc(storage, cluster.HasInfraLabel) && StorageShortfall(storage) != "" {
		faults = append(faults, StorageShortfall(storage))
	}
	if len(faults) > 0 {
		c.report(wholeCluster, strings.Join(faults, " "),
			c.unlessManaged("Use larger infra nodes. For new machines, pass `--instance-type`, or set their size under `machines` in the layout."))
	}
}

func (c *check) belowTable() []string {
	c.sees(cluster.Namespaces)
	workers := len(c.nodes) - len(c.labelled) - len(filter.Where(c.nodes, cluster.IsControlPlane))
	namespaces := len(c.Objects(cluster.Namespaces))
	row := sizing[len(sizing)-1]
	for _, r := range slices.Backward(sizing) {
		if workers <= r.workers && namespaces <= r.namespaces {
			row = r
		}
	}
	nodes := c.hosts
	if prometheus, ok := c.Workload(cluster.StatefulSets.Ref("openshift-monitoring", "prometheus-k8s")); ok && c.pinnedToHosts(c.reachOf(prometheus)) {
		nodes = filter.Where(nodes, c.reachOf(prometheus).Selects)
	}
	small := filter.Where(nodes, func(n *corev1.Node) bool {
		cpus, memory := n.Status.Capacity.Cpu().Value(), n.Status.Capacity.Memory().Value()
		if cpus == 0 || memory == 0 {
			c.skip("the size of some infra nodes is not known")
			return false
		}
		// A node reports some 3% less than the GiB that it was given, which is still more than as many GB.
		return cpus < int64(row.cpus) || memory < int64(row.gigabytes)*1e9
	})
	if len(small) == 0 {
		return nil
	}
	size := small[0].Status.Capacity
	return []string{fmt.Sprintf("With %s, Red Hat's guideline for an infra node is %d CPUs and %d GB. Prometheus may run out of memory on %s (%s and %.0f GiB).",
		c.scale(workers, namespaces), row.cpus, row.gigabytes, nodeNames(small), phrase.Count(int(size.Cpu().Value()), "CPU"), float64(size.Memory().Value())/(1<<30))}
}

func (s *subject) scale(workers, namespaces int) string {
	if s.Unseen(cluster.Namespaces, "") != "" {
		return phrase.Count(workers, "worker")
	}
	return phrase.Count(workers, "worker") + " and " + phrase.Count(namespaces, "namespace")
}

func (c *check) withoutSpareRoom() []string {
	if len(c.infra) < 2 {
		return nil
	}
	c.sees(cluster.Pods)
	infra := c.infraOnly()
	for _, n := range c.infra {
		pods := filter.Where(c.movable(n), func(pod *corev1.Pod) bool { return c.pinned(NodeConstraintsOf(c.Snapshot, pod.Namespace, &pod.Spec)) })
		sim := forecast.New(infra)
		sim.RemoveNode(n.Name)
		var homeless []string
		for _, r := range sim.Evict(pods...) {
			if slices.ContainsFunc(r.Reasons, func(reason forecast.Reason) bool { return reason.Cause == forecast.Resources }) {
				homeless = append(homeless, r.Workload.String())
			}
		}
		if len(homeless) > 0 {
			return []string{fmt.Sprintf("If %s is lost, the other infra nodes have no room for %s.", n.Name, phrase.Some(homeless))}
		}
	}
	return nil
}

// infraOnly returns the infra nodes and what their pods need, which is quick to simulate however large the cluster is.
func (s *subject) infraOnly() *cluster.Snapshot {
	objects := slices.Concat(s.Objects(cluster.Schedulers), s.Objects(cluster.StorageClasses))
	add := func(ref cluster.Ref) {
		if o := s.Get(ref); o != nil {
			objects = append(objects, o)
		}
	}
	for _, n := range s.infra {
		objects = append(objects, n)
		add(cluster.CSINodes.Ref("", n.Name))
		for _, pod := range s.PodsOn(n.Name) {
			objects = append(objects, pod)
			add(s.Owner(pod))
			add(cluster.Namespaces.Ref("", pod.Namespace))
			for _, v := range filter.Where(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil }) {
				if claim, ok := s.Get(cluster.PersistentVolumeClaims.Ref(pod.Namespace, v.PersistentVolumeClaim.ClaimName)).(*corev1.PersistentVolumeClaim); ok {
					objects = append(objects, claim)
					add(cluster.PersistentVolumes.Ref("", claim.Spec.VolumeName))
				}
			}
		}
	}
	return cluster.New(s.Origin(), objects...)
}
