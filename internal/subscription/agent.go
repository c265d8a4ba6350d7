package subscription

import (
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

const (
	olmV1 = "olm.operatorframework.io"
	// operatorNamespaceAnnotation is what OLM puts on the pods of the operators that it installs.
	operatorNamespaceAnnotation = "olm.operatorNamespace"
)

// csiSidecars are in the image names of the helpers that run beside every CSI driver, upstream's and Red Hat's.
var csiSidecars = []string{
	"csi-node-driver-registrar", "csi-provisioner", "csi-attacher", "csi-external-provisioner", "csi-external-attacher",
}

var cniDirectories = []string{"/var/lib/cni/bin", "/opt/cni/bin", "/etc/cni/net.d", "/etc/kubernetes/cni/net.d"}

// nodeAgents are the images of agents for monitoring and log collection, by the end of their repository. They count
// only in a DaemonSet: elsewhere the same image may be an aggregator or the vendor's full product. Security agents are
// absent because the terms do not list them.
var nodeAgents = []string{
	"datadog/agent", "datadoghq/agent", "registry.datadoghq.com/agent", "dynatrace-oneagent", "dynatrace/oneagent",
	"linux/oneagent", "instana/agent", "newrelic/infrastructure-bundle", "newrelic/nri-kubernetes",
	"newrelic-fluentbit-output", "sysdig/agent", "sysdig/agent-slim", "cloudwatch-agent", "zabbix-agent", "zabbix-agent2",
	"elastic-agent", "filebeat", "metricbeat", "fluent-bit", "aws-for-fluent-bit", "fluentd", "fluentd-hec",
	"fluentd-kubernetes-daemonset", "timberio/vector", "promtail", "grafana/agent", "grafana/alloy", "logdna-agent",
	"node-exporter", "telegraf", "splunk-otel-collector", "opentelemetry-collector", "opentelemetry-collector-contrib",
	"opentelemetry-collector-k8s",
}

// clusterAgents are agents that run once for the cluster.
var clusterAgents = []string{
	"datadog/cluster-agent", "datadoghq/cluster-agent", "registry.datadoghq.com/cluster-agent", "instana/k8sensor",
	"kube-state-metrics",
}

// byAgentRole finds operators' controllers, drivers and agents. What an operator creates is not one for that reason.
func (c *Classifier) byAgentRole(s *subject) (Classification, bool) {
	reason := ""
	switch {
	case c.installedByOLM(s):
		reason = "it is the controller of an operator that OLM installed"
	case hasCSISidecar(s), s.daemon() && s.mounts("/var/lib/kubelet/plugins_registry"):
		reason = "it is a CSI driver"
	case s.daemon() && s.mounts(cniDirectories...):
		reason = "it is a CNI plugin"
	case s.daemon() && s.mounts("/var/lib/kubelet/device-plugins"):
		reason = "it is a device plugin"
	case s.daemon() && runs(s, nodeAgents), runs(s, clusterAgents):
		reason = "it runs " + repository(s.image()) + ", a monitoring or logging agent"
	}
	return Classification{Agent, reason}, reason != ""
}

// labelledByOLM leaves out an operand, which may inherit OLM's labels, but then has an owner of its own.
func labelledByOLM(s *subject) bool {
	return s.workload != nil && len(s.creators()) == 0 &&
		(s.has(mark{"olm.owner.kind", "ClusterServiceVersion"}) || s.has(mark{olmV1 + "/owner-kind", "ClusterExtension"}))
}

func (c *Classifier) installedByOLM(s *subject) bool {
	if labelledByOLM(s) {
		// OLM v1 has no Subscription, and names the extension in a second label.
		return c.withOperators.Has(s.ref.Namespace) || s.has(mark{key: olmV1 + "/owner-name"})
	}
	return s.ownedBy("operators.coreos.com", "ClusterServiceVersion") ||
		slices.ContainsFunc(s.creators(), func(o metav1.OwnerReference) bool { return groupOf(o) == olmV1 })
}

// looksLikeAController goes by the label that Kubebuilder and the Operator SDK give a controller, and by the usual names.
// Anyone can write those, so they never exempt a workload.
func looksLikeAController(s *subject) bool {
	image := path.Base(repository(s.image()))
	return s.ref.Kind == cluster.Deployments.Kind && s.workload != nil && len(s.creators()) == 0 &&
		(s.has(mark{"control-plane", "controller-manager"}) || s.has(mark{"app.kubernetes.io/component", "controller"}) ||
			s.has(mark{"app.kubernetes.io/component", "operator"}) || strings.HasSuffix(image, "-operator") || strings.HasSuffix(image, "-controller"))
}

func hasCSISidecar(s *subject) bool {
	for i := range s.spec.Containers {
		name := path.Base(repository(s.spec.Containers[i].Image))
		if slices.ContainsFunc(csiSidecars, func(sidecar string) bool { return strings.Contains(name, sidecar) }) {
			return true
		}
	}
	return false
}

// runs matches whole path elements at the end of the repository, so that a mirror's copy counts too.
func runs(s *subject, images []string) bool {
	repo := repository(s.image())
	return slices.ContainsFunc(images, func(image string) bool {
		before, ok := strings.CutSuffix(repo, image)
		return ok && (before == "" || strings.HasSuffix(before, "/"))
	})
}
