package subscription

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

const (
	olmV1 = "olm.operatorframework.io"
	// operatorNamespaceAnnotation is set by OLM on the pods of the operators that it installs.
	operatorNamespaceAnnotation = "olm.operatorNamespace"
)

// csiSidecars are parts of the image names of the sidecars that every CSI driver has, in upstream and Red Hat builds.
var csiSidecars = []string{
	"csi-node-driver-registrar", "csi-provisioner", "csi-attacher", "csi-external-provisioner", "csi-external-attacher",
}

var cniDirectories = []string{"/var/lib/cni/bin", "/opt/cni/bin", "/etc/cni/net.d", "/etc/kubernetes/cni/net.d"}

// nodeAgents are the repository suffixes of monitoring and log collection agents. They count only in a DaemonSet, because
// elsewhere the same image may be an aggregator or the vendor's full product. Security agents are not listed, because the
// subscription terms do not mention them.
var nodeAgents = []string{
	"datadog/agent", "datadoghq/agent", "registry.datadoghq.com/agent", "dynatrace-oneagent", "dynatrace/oneagent",
	"linux/oneagent", "instana/agent", "newrelic/infrastructure-bundle", "newrelic/nri-kubernetes",
	"newrelic-fluentbit-output", "sysdig/agent", "sysdig/agent-slim", "cloudwatch-agent", "zabbix-agent", "zabbix-agent2",
	"elastic-agent", "filebeat", "metricbeat", "fluent-bit", "aws-for-fluent-bit", "fluentd", "fluentd-hec",
	"fluentd-kubernetes-daemonset", "timberio/vector", "promtail", "grafana/agent", "grafana/alloy", "logdna-agent",
	"node-exporter", "telegraf", "splunk-otel-collector", "opentelemetry-collector", "opentelemetry-collector-contrib",
	"opentelemetry-collector-k8s",
}

// clusterAgents are the repository suffixes of agents that run once for the whole cluster.
var clusterAgents = []string{
	"datadog/cluster-agent", "datadoghq/cluster-agent", "registry.datadoghq.com/cluster-agent", "instana/k8sensor",
	"kube-state-metrics",
}

// asAgent recognizes operators' controllers, drivers and agents. It does not include the workloads that an operator creates.
func (c *Classifier) asAgent(p *podInfo) (Classification, bool) {
	reason := ""
	switch {
	case c.installedByOLM(p):
		reason = "it is the controller of an operator that OLM installed"
	case slices.ContainsFunc(p.spec.Containers, isCSISidecar),
		p.isDaemonSet() && p.mountsHostPath("/var/lib/kubelet/plugins_registry"):
		reason = "it is a CSI driver"
	case p.isDaemonSet() && p.mountsHostPath(cniDirectories...):
		reason = "it is a CNI plugin"
	case p.isDaemonSet() && p.mountsHostPath("/var/lib/kubelet/device-plugins"):
		reason = "it is a device plugin"
	case p.isDaemonSet() && runsOneOf(p, nodeAgents), runsOneOf(p, clusterAgents):
		reason = "it runs " + repository(p.image()) + ", a monitoring or logging agent"
	}
	return Classification{Agent, reason}, reason != ""
}

// labelledByOLM requires a workload without an owner, because the workloads that an operator creates may inherit its labels.
func labelledByOLM(p *podInfo) bool {
	return p.workload != nil && len(p.owners()) == 0 &&
		p.hasLabel("olm.owner.kind=ClusterServiceVersion", olmV1+"/owner-kind=ClusterExtension")
}

func (c *Classifier) installedByOLM(p *podInfo) bool {
	if labelledByOLM(p) {
		// OLM v1 has no Subscription, and names the extension in a second label.
		return c.operatorNamespaces.Has(p.ref.Namespace) || p.hasLabel(olmV1+"/owner-name")
	}
	return p.ownedBy("operators.coreos.com", "ClusterServiceVersion") ||
		slices.ContainsFunc(p.owners(), func(o metav1.OwnerReference) bool { return groupOf(o) == olmV1 })
}

// looksLikeAController checks for the labels that Kubebuilder and the Operator SDK set, and for common image names.
// Anyone can use those, so they make a workload Unknown but never exempt.
func looksLikeAController(p *podInfo) bool {
	image := path.Base(repository(p.image()))
	return p.ref.Kind == cluster.Deployments.Kind && p.workload != nil && len(p.owners()) == 0 &&
		(p.hasLabel("control-plane=controller-manager", "app.kubernetes.io/component=controller",
			"app.kubernetes.io/component=operator") ||
			strings.HasSuffix(image, "-operator") || strings.HasSuffix(image, "-controller"))
}

func isCSISidecar(c corev1.Container) bool {
	name := path.Base(repository(c.Image))
	return slices.ContainsFunc(csiSidecars, func(sidecar string) bool { return strings.Contains(name, sidecar) })
}

// runsOneOf compares whole path elements at the end of the repository, so that a copy in another registry matches too.
func runsOneOf(p *podInfo, images []string) bool {
	repo := "/" + repository(p.image())
	return slices.ContainsFunc(images, func(image string) bool { return strings.HasSuffix(repo, "/"+image) })
}
