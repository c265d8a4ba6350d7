package subscription

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
)

var cases = []struct {
	name string
	want Class
	fixture
}{
	// The platform.
	{"router", Platform, fixture{at: "openshift-ingress/router-default"}},
	{"router adjusted with oc apply", Platform, fixture{at: "openshift-ingress/router-default", image: releaseImage, manager: "kubectl-client-side-apply"}},
	{"OLM's own operator", Platform, fixture{at: "openshift-operator-lifecycle-manager/packageserver", owner: "operators.coreos.com/ClusterServiceVersion"}},
	{"on-premises static pod", Platform, fixture{at: "openshift-vsphere-infra/keepalived", kind: "static"}},
	{"ROSA's tooling", Platform, fixture{at: "openshift-osd-metrics/exporter"}},
	{"ROSA's namespace for customers", Application, fixture{at: "openshift-customer-monitoring/grafana"}},
	{"namespace of a later release", Platform, fixture{at: "openshift-new/operand", namespaceOwner: "config.openshift.io/ClusterVersion"}},
	{"hand-made openshift- namespace", Application, fixture{at: "openshift-shop/web", namespaceLabels: "openshift.io/cluster-monitoring=true"}},
	{"default", Application, fixture{at: "default/web"}},
	{"Helm chart in a platform namespace", Application, fixture{at: "openshift-monitoring/grafana", workloadLabels: "app.kubernetes.io/managed-by=Helm"}},
	{"public image in a platform namespace", Application, fixture{at: "openshift-monitoring/web", image: "docker.io/library/nginx:1"}},
	{"oc create in a platform namespace", Application, fixture{at: "openshift-ingress/web", manager: "kubectl-create"}},
	{"oc run in a platform namespace", Application, fixture{at: "openshift-ingress/web", kind: "Pod", labels: "run=web"}},
	{"project's image in a platform namespace", Application, fixture{at: "openshift-ingress/web", image: internalRegistry + "shop/web@sha256:01"}},
	{"shared image in a platform namespace", Platform, fixture{at: "openshift-sre-pruning/prune", kind: "Job", image: internalRegistry + "openshift/cli"}},
	{"user's DaemonSet in a platform namespace", Unknown, fixture{at: "openshift-monitoring/probe", kind: "DaemonSet", manager: "argocd-controller"}},
	{"build in a platform namespace", Application, fixture{at: "openshift-config/web-1-build", kind: "Pod", image: releaseImage, labels: "openshift.io/build.name=web-1"}},

	// Namespaces that users share with the platform.
	{"openshift-operators", Application, fixture{at: "openshift-operators/web", namespaceOwner: "config.openshift.io/ClusterVersion"}},
	{"openshift-operators, Deployment unseen", Unknown, fixture{at: "openshift-operators/web", unseen: true}},
	{"hosted cluster's tunnel", Platform, fixture{at: "kube-system/konnectivity-agent", kind: "DaemonSet"}},
	{"the same name elsewhere", Unknown, fixture{at: "shop/konnectivity-agent", kind: "DaemonSet"}},
	{"kube-system", Application, fixture{at: "kube-system/web"}},
	{"kube-system at system priority", Unknown, fixture{at: "kube-system/addon", priority: "system-cluster-critical"}},
	{"catalog", Platform, fixture{at: "shop/catalog-x", kind: "Pod", owner: "operators.coreos.com/CatalogSource"}},
	{"bundle unpacking", Platform, fixture{at: "openshift-marketplace/0a1b", kind: "Job", container: "extract"}},
	{"user's Job in the marketplace", Application, fixture{at: "openshift-marketplace/report", kind: "Job"}},

	// Support.
	{"must-gather", Platform, fixture{at: "openshift-must-gather-x/must-gather-y", kind: "Pod", labels: "app=must-gather"}},
	{"must-gather's DaemonSet", Platform, fixture{at: "openshift-must-gather-x/perf", kind: "DaemonSet", namespaceAnnotations: "oc.openshift.io/command=oc"}},
	{"oc debug node", Platform, fixture{at: "default/a-debug-x", kind: "Pod", hostPath: "/", labels: "debug.openshift.io/managed-by=oc-debug"}},
	{"oc debug node, older client", Platform, fixture{at: "default/a-debug", kind: "Pod", hostPath: "/", container: "container-00"}},
	{"oc debug of an application", Application, fixture{at: "shop/web-debug-x", kind: "Pod", labels: "debug.openshift.io/managed-by=oc-debug"}},

	// Products.
	{"Loki", Product, fixture{at: "netobserv/loki-querier", owner: "loki.grafana.com/LokiStack"}},
	{"Loki, workload unseen", Product, fixture{at: "netobserv/loki-querier", unseen: true, labels: "app.kubernetes.io/name=lokistack", image: "registry.redhat.io/openshift-logging/loki@sha256:01"}},
	{"Elasticsearch for logging", Product, fixture{at: "logs/es", owner: "logging.openshift.io/Elasticsearch"}},
	{"another Elasticsearch", Application, fixture{at: "shop/es", owner: "elasticsearch.k8s.elastic.co/Elasticsearch"}},
	{"event router, applied by hand", Product, fixture{at: "openshift-logging/eventrouter", manager: "kubectl-create", image: "registry.redhat.io/openshift-logging/eventrouter-rhel9:v0.4"}},
	{"MonitoringStack", Product, fixture{at: "team/thanos", owner: "monitoring.rhobs/ThanosQuerier"}},
	{"OSD", Product, fixture{at: "ceph/rook-ceph-osd-0", owner: "ceph.rook.io/CephCluster"}},
	{"Argo CD", Product, fixture{at: "team/argocd-server", owner: "argoproj.io/ArgoCD"}},
	{"an Argo Rollout", Application, fixture{at: "shop/web", owner: "argoproj.io/Rollout"}},
	{"deployed by Argo CD beside itself", Application, fixture{at: "openshift-gitops/web", manager: "argocd-controller"}},
	{"Pipelines controller", Product, fixture{at: "ci/controller", owner: "operator.tekton.dev/TektonInstallerSet"}},
	{"pipeline run beside it", Application, fixture{at: "openshift-pipelines/run-pod", kind: "Pod", labels: "tekton.dev/taskRun=run app.kubernetes.io/part-of=tekton-pipelines"}},
	{"ACM", Product, fixture{at: "open-cluster-management/console"}},
	{"ACM in another namespace", Product, fixture{at: "hub/console", workloadLabels: "installer.namespace=hub", image: "registry.redhat.io/rhacm2/console@sha256:01"}},
	{"klusterlet in another namespace", Product, fixture{at: "spoke/agent", namespaceLabels: "operator.open-cluster-management.io/klusterlet=klusterlet"}},
	{"delivered by ACM", Application, fixture{at: "shop/web", owner: "work.open-cluster-management.io/AppliedManifestWork"}},
	{"ACM's Hive", Product, fixture{at: "hive/hive-controllers", namespaceLabels: "hive.openshift.io/target-namespace=true"}},
	{"Apache Hive", Application, fixture{at: "hive/metastore"}},
	{"ACS from its Helm chart", Product, fixture{at: "stackrox/sensor", workloadLabels: "app.kubernetes.io/name=stackrox app.kubernetes.io/managed-by=Helm", image: "registry.redhat.io/advanced-cluster-security/main:4"}},
	{"Quay's database", Product, fixture{at: "registry/quay-database", owner: "quay.redhat.com/QuayRegistry"}},
	{"istiod", Product, fixture{at: "mesh/istiod", owner: "sailoperator.io/IstioRevision"}},
	{"application in the mesh", Application, fixture{at: "shop/web", labels: "istio.io/rev=default security.istio.io/tlsMode=istio", sidecar: "registry.redhat.io/openshift-service-mesh/proxyv2-rhel9@sha256:01"}},
	{"hosted control plane", Product, fixture{at: "clusters-a/etcd", namespaceLabels: "hypershift.openshift.io/hosted-control-plane=true"}},
	{"hosted cluster's virtual worker", Application, fixture{at: "clusters-a/virt-launcher-x", kind: "Pod", labels: "kubevirt.io=virt-launcher", namespaceLabels: "hypershift.openshift.io/hosted-control-plane=true"}},
	{"Ansible", Unknown, fixture{at: "aap/web", owner: "automationcontroller.ansible.com/AutomationController"}},

	// Evidence that anyone can fake: a label, a digest, a namespace.
	{"a product's label", Unknown, fixture{at: "shop/web", labels: "app.kubernetes.io/part-of=argocd", image: "example.com/shop/web:1"}},
	{"a product's label, workload unseen", Unknown, fixture{at: "shop/web", unseen: true, labels: "app=noobaa"}},
	{"a product's label on a runtime of Red Hat's", Unknown, fixture{at: "shop/db", labels: "rook_cluster=a", image: "registry.redhat.io/rhel8/postgresql-13@sha256:01"}},
	{"a product's label and namespace, from Argo CD", Unknown, fixture{at: "openshift-gitops/web", labels: "app.kubernetes.io/part-of=argocd", manager: "argocd-controller"}},
	{"our own label", Unknown, fixture{at: "shop/web", labels: "app.kubernetes.io/name=oc-infra"}},
	{"our own label and image", Agent, fixture{at: "tools/operator", labels: "app.kubernetes.io/name=oc-infra", image: "example.com/oc-infra:1"}},
	{"must-gather's label", Application, fixture{at: "shop/web", kind: "Pod", labels: "app=must-gather"}},
	{"must-gather in a given namespace", Platform, fixture{at: "support/must-gather-y", kind: "Pod", labels: "app=must-gather", container: "gather"}},
	{"a catalog's label", Application, fixture{at: "shop/web", kind: "Pod", labels: "olm.catalogSource=a"}},
	{"OLM's label where no operator is subscribed", Unknown, fixture{at: "shop/web", workloadLabels: "olm.owner.kind=ClusterServiceVersion"}},
	{"OLM's label on a bare pod", Application, fixture{at: "shop/web", kind: "Pod", subscribed: true, labels: "olm.owner.kind=ClusterServiceVersion"}},
	{"a digest, from Argo CD", Unknown, fixture{at: "openshift-gitops/web", manager: "argocd-controller", image: "example.com/web@sha256:01"}},
	{"a digest, from Helm", Unknown, fixture{at: "openshift-monitoring/db", workloadLabels: "app.kubernetes.io/managed-by=Helm", image: "registry.redhat.io/rhel8/postgresql-13@sha256:01"}},
	{"a digest, from oc run", Unknown, fixture{at: "openshift-ingress/web", kind: "Pod", labels: "run=web", image: "example.com/web@sha256:01"}},
	{"a digest, and no sign of a user", Platform, fixture{at: "openshift-ingress/router-default", image: "mirror.example.com/release@sha256:01"}},
	{"a repository that only starts like OpenShift's", Application, fixture{at: "openshift-ingress/web", manager: "kubectl-create", image: "quay.io/openshifttest/hello:1"}},
	{"klusterlet, applied by hand", Product, fixture{at: "open-cluster-management-agent/klusterlet", manager: "kubectl-create", image: "registry.redhat.io/multicluster-engine/operator@sha256:01"}},
	{"another operator's database in a product's namespace", Unknown, fixture{at: "openshift-logging/db", owner: "db.example.com/PostgresCluster"}},
	{"another operator's pod in a platform namespace", Unknown, fixture{at: "openshift-monitoring/db-1", kind: "Pod", owner: "db.notopenshift.io/Cluster"}},
	{"the platform's own operand", Platform, fixture{at: "openshift-monitoring/prometheus", owner: "monitoring.coreos.com/Prometheus"}},

	// Agents.
	{"OLM operator", Agent, fixture{at: "kafka/operator", owner: "operators.coreos.com/ClusterServiceVersion"}},
	{"OLM operator by label", Agent, fixture{at: "openshift-operators/operator", workloadLabels: "olm.owner=a.v1 olm.owner.kind=ClusterServiceVersion"}},
	{"OLM v1 operator", Agent, fixture{at: "kafka/operator", owner: "olm.operatorframework.io/ClusterObjectSet"}},
	{"operand with inherited labels", Application, fixture{at: "kafka/broker", subscribed: true, owner: "kafka.strimzi.io/Kafka", workloadLabels: "olm.owner.kind=ClusterServiceVersion"}},
	{"operator or operand, unseen", Unknown, fixture{at: "kafka/operator", subscribed: true, unseen: true}},
	{"unseen, with no operator near", Application, fixture{at: "shop/web", unseen: true}},
	{"CSI node plugin", Agent, fixture{at: "vendor/node", kind: "DaemonSet", hostPath: "/var/lib/kubelet/plugins_registry/"}},
	{"CSI controller", Agent, fixture{at: "vendor/controller", sidecar: "registry.k8s.io/sig-storage/csi-provisioner:v5"}},
	{"CNI plugin", Agent, fixture{at: "kube-system/cni", kind: "DaemonSet", hostPath: "/var/lib/cni/bin"}},
	{"CNI controller from a public registry", Agent, fixture{at: "calico-system/typha", image: "docker.io/calico/typha:v3"}},
	{"cert-manager from Helm", Agent, fixture{at: "cert-manager/webhook", workloadLabels: "app.kubernetes.io/managed-by=Helm"}},
	{"mirrored log agent", Agent, fixture{at: "logs/agent", kind: "DaemonSet", image: "mirror.example.com:5000/fluent/fluent-bit:3@sha256:01"}},
	{"log aggregator", Application, fixture{at: "logs/aggregator", image: "docker.io/fluent/fluentd:1"}},
	{"log agent as a sidecar", Unknown, fixture{at: "shop/cache", kind: "DaemonSet", sidecar: "docker.io/fluent/fluent-bit:3"}},
	{"image with a similar name", Unknown, fixture{at: "shop/agent", kind: "DaemonSet", image: "example.com/not-datadog/agent:7"}},
	{"unknown static pod", Unknown, fixture{at: "default/probe", kind: "static"}},
}

func TestClassifyPod(t *testing.T) {
	for _, tt := range cases {
		t.Run(tt.name, func(t *testing.T) {
			s, pod := tt.build()
			c := NewClassifier(s, nil)
			got := c.Pod(pod)
			if got.Class != tt.want || got.Reason == "" {
				t.Errorf("Pod() = %+v, want %s with a reason", got, tt.want)
			}
			if w, ok := s.Workload(s.Owner(pod)); ok && c.Workload(w) != got {
				t.Errorf("Workload() = %+v, but Pod() = %+v", c.Workload(w), got)
			}
		})
	}
}

// Every owner, namespace and label in the component catalog must give the class that its entry declares. This fails if two
// entries claim the same one.
func TestCatalogExemptions(t *testing.T) {
	for _, c := range component.Catalog() {
		var fixtures []fixture
		for _, owner := range c.Exemption.Owners {
			if !strings.Contains(owner, "/") {
				owner += "/AnyKind"
			}
			fixtures = append(fixtures, fixture{at: "team/a", owner: owner})
		}
		for _, namespace := range slices.Concat(c.Exemption.Namespaces, c.Exemption.ThirdPartyNamespaces) {
			fixtures = append(fixtures, fixture{at: namespace + "/a"})
		}
		for _, label := range c.Exemption.Labels {
			fixtures = append(fixtures, fixture{at: "team/a", labels: label, image: releaseImage})
		}
		if (c.Exemption.Class == "") != (len(fixtures) == 0) {
			t.Errorf("%s: an Exemption needs both a Class and some Owners, Namespaces or Labels", c.Name)
		}
		for _, f := range fixtures {
			s, pod := f.build()
			if got := NewClassifier(s, nil).Pod(pod); got.Class != Class(c.Exemption.Class) || !strings.HasSuffix(got.Reason, c.Title) {
				t.Errorf("%s: got %+v for a pod at %s with owner %q and labels %q", c.Name, got, f.at, f.owner, f.labels)
			}
		}
	}
}

func TestLayoutExemptions(t *testing.T) {
	type exemption = v1alpha1.ExemptWorkload
	web := fixture{at: "shop/web"}
	for _, tt := range []struct {
		name string
		fixture
		exemption
		want Class
	}{
		{"whole namespace", web, exemption{Namespace: "shop"}, Exempt},
		{"owner's name", web, exemption{Namespace: "shop", Name: "web"}, Exempt},
		{"pod's name", web, exemption{Namespace: "shop", Name: "web-x"}, Application},
		{"start of the name", web, exemption{Namespace: "shop", Name: "we"}, Application},
		{"another namespace", web, exemption{Namespace: "shop2", Name: "web"}, Application},
		{"no namespace", web, exemption{}, Application},
		{"unknown DaemonSet", fixture{at: "falcon/sensor", kind: "DaemonSet"}, exemption{Namespace: "falcon"}, Exempt},
		{"static pod on any node", fixture{at: "default/probe", kind: "static"}, exemption{Namespace: "default", Name: "probe"}, Exempt},
		{"platform stays platform", fixture{at: "openshift-dns/dns"}, exemption{Namespace: "openshift-dns"}, Platform},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s, pod := tt.build()
			if got := NewClassifier(s, []exemption{tt.exemption}).Pod(pod); got.Class != tt.want {
				t.Errorf("got %+v, want %s", got, tt.want)
			}
		})
	}
}

func TestReasons(t *testing.T) {
	exempt := []v1alpha1.ExemptWorkload{{Namespace: "falcon", Reason: "security agent"}, {Namespace: "tools"}}
	for want, f := range map[string]fixture{
		"the layout exempts it: security agent":             {at: "falcon/sensor"},
		"the layout exempts it":                             {at: "tools/probe"},
		"QuayRegistry instance owns it, as part of Quay":    {at: "a/b", owner: "quay.redhat.com/QuayRegistry"},
		"it was added to openshift-dns: Argo CD deploys it": {at: "openshift-dns/web", manager: "argocd-controller"},
	} {
		s, pod := f.build()
		if got := NewClassifier(s, exempt).Pod(pod).Reason; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOperatorsPodWithoutItsDeployment(t *testing.T) {
	for _, tt := range []struct {
		operatorNamespace string
		unseen            bool
		want              Class
	}{{"widgets", true, Unknown}, {"elsewhere", true, Application}, {"widgets", false, Application}} {
		s, pod := fixture{at: "widgets/controller", unseen: tt.unseen}.build()
		pod.Annotations = map[string]string{operatorNamespaceAnnotation: tt.operatorNamespace}
		if got := NewClassifier(s, nil).Pod(pod); got.Class != tt.want {
			t.Errorf("%+v: got %+v", tt, got)
		}
	}
}

func TestPodWithoutContainers(t *testing.T) {
	if got := NewClassifier(cluster.New(cluster.Origin{}), nil).Pod(&corev1.Pod{}); got.Class != Application {
		t.Errorf("got %+v, want an application", got)
	}
}

// An application is the slowest case, because every check must run.
func BenchmarkPod(b *testing.B) {
	s, pod := fixture{at: "shop/web", image: "example.com/shop/web:1", labels: "app=web tier=front", workloadLabels: "app=web"}.build()
	c := NewClassifier(s, nil)
	for b.Loop() {
		c.Pod(pod)
	}
}
