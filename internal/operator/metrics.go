package operator

import (
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/subscription"
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("oc_infra_"+name, help, labels, nil)
}

var (
	conditionGauge = gauge("condition", "Whether a condition of the InfraLayout is True.", "type")
	findingsGauge  = gauge("findings", "Number of audit findings. A rule without findings has no series.", "rule", "severity")
	healthGauge    = gauge("health_finding", "1 for each object with a finding of a rule that checks health.", "rule", "severity", "object")
	uncheckedGauge = gauge("unchecked", "1 for each rule that the audit could not check in full.", "rule")
	stepsGauge     = gauge("pending_steps", "Number of writes needed to make the cluster match the layout.")
	wantedGauge    = gauge("pool_wanted_nodes", "Desired number of nodes in a pool.", "pool")
	readyGauge     = gauge("pool_ready_nodes", "Nodes of a pool that are Ready.", "pool")
	podsGauge      = gauge("component_pods", "Pods of a component.", "component")
	onInfraGauge   = gauge("component_pods_on_infra", "Pods of a component that are on infra nodes.", "component")
	billableGauge  = gauge("billable_nodes", "Nodes that need a subscription.")
	unknownGauge   = gauge("unknown_nodes", "Nodes that may need a subscription, because a workload on them is not known to be exempt.")
	nodeGauge      = gauge("node_subscription", "1 for each node that is not a worker. The status is exempt, billable or unknown.", "node", "status", "reason")
	corePairsGauge = gauge("billable_core_pairs", "Core-pairs of the billable nodes.")
)

// findingLabels are the label values of a series of findingsGauge.
type findingLabels struct{ rule, severity string }

// healthLabels are the label values of a series of healthGauge.
type healthLabels struct{ rule, severity, object string }

// metrics is a prometheus.Collector that derives its gauges from the last status. A scrape therefore never sees half of an
// update, or a pool that no longer exists.
type metrics struct {
	plans  prometheus.Counter
	writes *prometheus.CounterVec

	mu       sync.Mutex
	status   v1alpha1.InfraLayoutStatus
	findings map[findingLabels]int32
	health   sets.Set[healthLabels]
	// nodes leaves out the workers, which are always billable. A node that becomes a worker stays in the list, so that its
	// series in Prometheus shows when it lost the infra label.
	nodes []subscription.Node
}

func newMetrics() *metrics {
	return &metrics{
		plans: prometheus.NewCounter(prometheus.CounterOpts{Name: "oc_infra_plans_total", Help: "Plans made."}),
		writes: prometheus.NewCounterVec(
			prometheus.CounterOpts{Name: "oc_infra_writes_total", Help: "Changes made to the cluster."}, []string{"action"}),
	}
}

func (m *metrics) setStatus(status *v1alpha1.InfraLayoutStatus) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.status = *status.DeepCopy()
}

// setFindings takes all findings of the audit, because the status lists only the first maxListed.
func (m *metrics) setFindings(findings []finding.Finding) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.findings = map[findingLabels]int32{}
	m.health = sets.New[healthLabels]()
	for _, f := range findings {
		m.findings[findingLabels{rule: f.Rule, severity: string(f.Severity)}]++
		if audit.IsHealthRule(f.Rule) {
			m.health.Insert(healthLabels{rule: f.Rule, severity: string(f.Severity), object: f.Object.String()})
		}
	}
}

func (m *metrics) setNodes(nodes []subscription.Node) {
	m.mu.Lock()
	defer m.mu.Unlock()
	earlier := sets.New(lists.Map(m.nodes, func(n subscription.Node) string { return n.Name })...)
	m.nodes = lists.Filter(nodes, func(n subscription.Node) bool { return n.Role != subscription.Worker || earlier.Has(n.Name) })
}

func (m *metrics) clear() {
	m.setNodes(nil)
	m.setStatus(&v1alpha1.InfraLayoutStatus{})
	m.setFindings(nil)
}

// Describe implements prometheus.Collector. It sends nothing, which tells the registry that the set of series varies.
func (m *metrics) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.plans.Collect(out)
	m.writes.Collect(out)
	send := func(desc *prometheus.Desc, value *int32, labels ...string) {
		if value != nil {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(*value), labels...)
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range m.status.Conditions {
		var value int32
		if c.Status == metav1.ConditionTrue {
			value = 1
		}
		send(conditionGauge, &value, c.Type)
	}
	for labels, count := range m.findings {
		send(findingsGauge, &count, labels.rule, labels.severity)
	}
	for labels := range m.health {
		send(healthGauge, new(int32(1)), labels.rule, labels.severity, labels.object)
	}
	for _, n := range m.nodes {
		send(nodeGauge, new(int32(1)), n.Name, n.Status(), strings.ToValidUTF8(n.Reason, ""))
	}
	for _, u := range m.status.Unchecked {
		send(uncheckedGauge, new(int32(1)), u.Rule)
	}
	for _, p := range m.status.Pools {
		send(wantedGauge, &p.WantedNodes, p.Name)
		send(readyGauge, &p.ReadyNodes, p.Name)
	}
	for _, c := range m.status.Components {
		if c.Unknown == "" {
			send(podsGauge, &c.Pods, c.Name)
			send(onInfraGauge, &c.OnInfra, c.Name)
		}
	}
	send(stepsGauge, m.status.PendingSteps)
	send(billableGauge, m.status.Subscription.BillableNodes)
	send(unknownGauge, m.status.Subscription.UnknownNodes)
	send(corePairsGauge, m.status.Subscription.CorePairs)
}
