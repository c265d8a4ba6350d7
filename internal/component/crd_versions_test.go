package component

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// otherForms are objects and workloads that exercise the fields which the fixtures do not use.
var otherForms = []struct {
	manifests []string
	workloads string
}{
	{},
	{
		manifests: []string{
			aLogging + "spec: {collection: {logs: {type: fluentd}}, curation: {type: curator, curator: {schedule: daily}}, visualization: {type: ocp-console}}",
			"flows.netobserv.io/v1beta2 FlowCollector /cluster spec: {deploymentModel: Kafka}",
			"oadp.openshift.io/v1alpha1 DataProtectionApplication openshift-adp/backup spec: {configuration: {restic: {}, velero: {}}}",
			"maistra.io/v2 ServiceMeshControlPlane istio-system/basic spec: {runtime: {components: {pilot: " + aPod + ", prometheus: " + aPod +
				", grafana: " + aPod + ", kiali: " + aPod + "}}, gateways: {egress: {runtime: " + aPod + "}, additionalIngress: {extra: {runtime: " + aPod + "}}}}",
		},
		workloads: `
CronJob openshift-logging/curator
Deployment stackrox/config-controller
Deployment stackrox/central-worker
Deployment stackrox/scanner platform.stackrox.io/v1alpha1:SecuredCluster:stackrox-secured-cluster-services
Deployment stackrox/scanner-db platform.stackrox.io/v1alpha1:SecuredCluster:stackrox-secured-cluster-services
Deployment stackrox/scanner-v4-indexer platform.stackrox.io/v1alpha1:SecuredCluster:stackrox-secured-cluster-services
Deployment stackrox/scanner-v4-db platform.stackrox.io/v1alpha1:SecuredCluster:stackrox-secured-cluster-services
Deployment stackrox/scanner-v4-matcher
Deployment openshift-keda/keda-admission
Deployment tracing/tempo-main-metrics-generator`,
	},
}

const aPod = "{pod: {tolerations: [{key: a}]}}"

// atVersion returns the add-ons as they would be if every one of them had the given version.
func atVersion(t *testing.T, s *cluster.Snapshot, v string) *cluster.Snapshot {
	t.Helper()
	s = s.With(release(v)).Without(hubs.Ref("open-cluster-management", "multiclusterhub"))
	for _, o := range slices.Concat(s.Objects(cluster.Deployments), s.Objects(Subscriptions)) {
		if o.GetLabels()[olmOwnerLabel] != "" || cluster.RefOf(o).Kind == Subscriptions.Kind {
			s = s.Without(cluster.RefOf(o))
		}
	}
	for _, c := range Catalog() {
		for _, r := range c.resources {
			if len(r.version.operators) > 0 {
				name := r.version.operators[0]
				s = s.With(objects(t, "operators.coreos.com/v1alpha1 Subscription operators/"+name+" spec: {name: "+name+"}, status: {installedCSV: "+name+".v"+v+"}")...)
			}
		}
	}
	return s.With(objects(t,
		"hypershift.openshift.io/v1beta1 HostedCluster clusters/tenant spec: {}, status: {version: {desired: {version: '"+v+"'}}}",
		aStorage+"spec: {}, status: {version: '"+v+"'}")...)
}

// schemaOf returns the schema of the kind's own API version or, like a live source, of one that is served.
func (all crds) schemaOf(kind schema.GroupVersionKind) *spec.Schema {
	found := all[kind]
	var newest string
	for other, s := range all {
		if all[kind] == nil && other.GroupKind() == kind.GroupKind() && other.Version > newest {
			found, newest = s, other.Version
		}
	}
	return found
}

// TestUpstreamCRDs checks every patch against the CRDs in $OC_INFRA_CRDS/PRODUCT/VERSION/*.yaml. It logs the oldest and
// the newest version in which each field was written, and fails for a field that was written in none, unless
// no CRD was given for its kind.
func TestUpstreamCRDs(t *testing.T) {
	root := os.Getenv("OC_INFRA_CRDS")
	if root == "" {
		t.Skip("set OC_INFRA_CRDS to a directory of PRODUCT/VERSION/*.yaml to test against the add-ons' CRDs")
	}
	dirs, err := filepath.Glob(filepath.Join(root, "*", "[0-9]*"))
	must(t, err)
	written := map[string][]*version.Version{}
	given := map[schema.GroupKind]bool{}
	base := addOns(t)
	hub := base.Get(hubs.Ref("open-cluster-management", "multiclusterhub"))
	for _, dir := range dirs {
		v, err := version.ParseGeneric(filepath.Base(dir))
		must(t, err)
		paths, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
		must(t, err)
		all := readCRDs(t, paths...)
		for kind := range all {
			given[kind.GroupKind()] = true
		}
		for i, form := range otherForms {
			s := atVersion(t, base, v.String()).With(objects(t, form.manifests...)...).With(workloads(form.workloads)...)
			// An engine is edited only where there is no hub, and a StorageCluster only where there is no Driver.
			if i == 0 {
				s = s.With(hub)
			} else {
				s = s.Without(cephDrivers.Ref(odfNamespace, "openshift-storage.rbd.csi.ceph.com"))
			}
			for _, in := range lists.Filter(Instances(s, nil), func(in Instance) bool { return len(in.PlacementFields) > 0 }) {
				crd := all.schemaOf(in.Kind.GroupVersionKind)
				if crd == nil {
					continue
				}
				m := move(t, s, in, infra)
				// If this version lacks a map that the fixture has, a patch inside that map adds no error and proves nothing.
				if slices.ContainsFunc(in.PlacementFields, func(p PlacementField) bool { return hasUnknownParent(crd, m.Before, p.Tolerations.Path) }) {
					continue
				}
				if problems := newErrors(crd, m.Before, m.After); len(problems) > 0 {
					t.Errorf("%s %s: %q", in.Name, v, problems)
				}
				for _, field := range in.PlacementFields {
					if value, _, _ := unstructured.NestedFieldNoCopy(m.After, field.Tolerations.Path...); value != nil {
						key := in.Kind.Kind + " " + field.Tolerations.String()
						written[key] = append(written[key], v)
					}
				}
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		slices.SortFunc(written[key], func(a, b *version.Version) int { return slices.Compare(a.Components(), b.Components()) })
		t.Logf("%s: %s to %s", key, written[key][0], written[key][len(written[key])-1])
	}
	for _, c := range Catalog() {
		for _, r := range lists.Filter(c.resources, func(r configResource) bool { return r.find == nil }) {
			if !given[r.kind.GroupKind()] {
				t.Logf("%s: no CRD was given for %s", c.Name, r.kind.Kind)
				continue
			}
			for _, b := range r.fields {
				if key := r.kind.Kind + " " + b.tolerations().String(); written[key] == nil {
					t.Errorf("%s was checked in no version", key)
				}
			}
		}
	}
}

// hasUnknownParent reports whether an object has a map on the way to a field that its schema forbids.
func hasUnknownParent(s *spec.Schema, object map[string]any, path []string) bool {
	child, ok := object[path[0]].(map[string]any)
	if !ok || len(path) == 1 {
		return false
	}
	if property, known := s.Properties[path[0]]; known {
		return hasUnknownParent(&property, child, path[1:])
	}
	return s.AdditionalProperties != nil && !s.AdditionalProperties.Allows
}
