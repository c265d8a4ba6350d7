package gitops_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/gitops"
	"github.com/infranodes/oc-infra/internal/pool"
)

func fileOf(t *testing.T, out *gitops.Output, path string) string {
	t.Helper()
	i := slices.IndexFunc(out.Files, func(f gitops.File) bool { return f.Path == path })
	if i < 0 {
		t.Fatalf("%s was not written", path)
	}
	return out.Files[i].Text
}

func TestEveryFragmentIsProtected(t *testing.T) {
	for name, l := range layouts {
		s := withAddons(t)
		_, out := render(t, s, spec(t, l))
		for _, o := range build(t, out) {
			ref, whole := cluster.RefOf(o), pool.IsCreated(o)
			if owns := o.GetAnnotations()[corev1.LastAppliedConfigAnnotation] != ""; owns == whole {
				t.Errorf("%s: %s is whole: %t; sets the last-applied annotation: %t", name, ref, whole, owns)
			}
			want := ""
			if !whole && ref.Kind != "ConfigMap" {
				want = string(s.Get(ref).GetUID())
			}
			if string(o.GetUID()) != want {
				t.Errorf("%s: %s has the UID %q, want %q", name, ref, o.GetUID(), want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	const (
		synced = `argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true,Validate=false"`
		label  = "uid: abc, labels: {app.kubernetes.io/instance: edge}"
	)
	for name, test := range map[string]struct {
		metadata string
		reason   gitops.RefusalReason
		// run says that an apply has to place the shard.
		run bool
	}{
		"plain":                       {metadata: "uid: abc"},
		"created with --save-config":  {metadata: "uid: abc, managedFields: [{manager: kubectl-create}]"},
		"no UID":                      {reason: gitops.UIDUnknown, run: true},
		"another Application":         {metadata: "uid: abc, annotations: {argocd.argoproj.io/tracking-id: other}", reason: gitops.ManagedElsewhere},
		"fields left by Argo CD":      {metadata: "uid: abc, managedFields: [{manager: argocd-controller}]", reason: gitops.ManagedElsewhere},
		"Hive":                        {metadata: "uid: abc, labels: {hive.openshift.io/managed: 'true'}", reason: gitops.ManagedElsewhere},
		"our own Application":         {metadata: "uid: abc, annotations: {argocd.argoproj.io/tracking-id: infra, " + synced + "}"},
		"a label that may be Argo's":  {metadata: label, reason: gitops.ManagerUnknown, run: true},
		"the same label, set by Helm": {metadata: label + ", managedFields: [{manager: helm}]"},
	} {
		t.Run(name, func(t *testing.T) {
			_, out := render(t, patched(t, sample(t), aRouter+", metadata: {namespace: openshift-ingress-operator, name: edge, "+test.metadata+"}"), nil)
			const file = "300_ingresscontroller_openshift-ingress-operator_edge.yaml"
			var want []gitops.Refusal
			if test.reason != "" {
				ref := cluster.Ref{APIVersion: "operator.openshift.io/v1", Kind: "IngressController", Namespace: "openshift-ingress-operator", Name: "edge"}
				want = []gitops.Refusal{{Object: ref, Reason: test.reason, File: file}}
			}
			if diff := cmp.Diff(want, out.Refused); diff != "" || len(out.Warnings) != len(want) {
				t.Errorf("(-want +got):\n%s%q", diff, out.Warnings)
			}
			built := slices.ContainsFunc(build(t, out), func(o *unstructured.Unstructured) bool { return o.GetName() == "edge" })
			if empty := len(parse(t, fileOf(t, out, file)).Object) == 0; built != (want == nil) || empty == built {
				t.Errorf("the shard is in the kustomization: %t; its file has no object: %t", built, empty)
			}
			if got := out.AfterSync != nil && strings.Contains(out.AfterSync.Summary(), "/edge"); got != test.run {
				t.Errorf("got the run %+v", out.AfterSync)
			}
		})
	}
}

func TestTextInARefusedFileStaysAComment(t *testing.T) {
	for _, lineBreak := range []string{`\n`, `\r`, `\u0085`, `\u2028`, `\u2029`} {
		_, out := render(t, patched(t, sample(t), aRouter+`, metadata: {namespace: openshift-ingress-operator, name: "a`+lineBreak+`kind: b"}`), nil)
		if text := fileOf(t, out, out.Refused[0].File); len(parse(t, text).Object) > 0 {
			t.Errorf("%s ends the comment:\n%s", lineBreak, text)
		}
	}
}

func TestReplicasStayInAFragment(t *testing.T) {
	const file = "030_machineset_openshift-machine-api_" + workerSet + ".yaml"
	withoutReplicas := spec(t, layouts["adopted set"])
	s := patched(t, sample(t), aSet+", metadata: {namespace: openshift-machine-api, name: "+workerSet+`},
  spec: {template: {spec: {metadata: {labels: {node-role.kubernetes.io/infra: ""}}}}}`)
	if _, out := render(t, s, withoutReplicas); strings.Contains(fileOf(t, out, file), " replicas:") {
		t.Error("the fragment has replicas although the layout never set them")
	}
	_, out := render(t, s, spec(t, "pools: [{machines: {replicas: 3, zones: [us-east-1a]}}]"))
	if strings.Contains(fileOf(t, out, gitops.ApplicationFile), ".spec.replicas") {
		t.Error("Argo CD would ignore the replicas that the layout sets")
	}
	_, out = render(t, merge(t, s, build(t, out)...), withoutReplicas)
	if !strings.Contains(fileOf(t, out, file), "\n  replicas: 3\n") || !strings.Contains(fileOf(t, out, gitops.ApplicationFile), ".spec.replicas") {
		t.Errorf("a sync would scale the MachineSet:\n%s", text(out))
	}
}

func TestRBAC(t *testing.T) {
	s := withAddons(t).With(parse(t, "{apiVersion: example.com/v1, kind: Proxy, metadata: {namespace: tools, name: edge}, spec: {}}"))
	_, out := render(t, s, spec(t, `components: {gitops: {}, proxy: {object: {apiVersion: example.com/v1, kind: Proxy, namespace: tools, name: edge},
  selectorPath: spec.nodeSelector, tolerationsPath: spec.tolerations}}`))
	var got []string
	for document := range strings.SplitSeq(fileOf(t, out, gitops.RBACFile), "\n---\n") {
		var role rbacv1.Role
		must(t, yaml.Unmarshal([]byte(document), &role))
		for _, rule := range role.Rules {
			got = append(got, fmt.Sprintf("%s %s %v", role.Kind, role.Namespace, [][]string{rule.Verbs, rule.APIGroups, rule.Resources, rule.ResourceNames}))
		}
	}
	if diff := cmp.Diff([]string{
		"ClusterRole  [[patch] [imageregistry.operator.openshift.io] [configs] [cluster]]",
		"ClusterRole  [[patch] [imageregistry.operator.openshift.io] [imagepruners] [cluster]]",
		"ClusterRole  [[patch] [pipelines.openshift.io] [gitopsservices] [cluster]]",
		"Role openshift-logging [[patch] [observability.openshift.io] [clusterlogforwarders] [collector]]",
		"Role openshift-logging [[patch] [logging.openshift.io] [logfilemetricexporters] [instance]]",
		"Role openshift-logging [[patch] [loki.grafana.com] [lokistacks] [logging-loki]]",
		"Role openshift-storage [[patch] [csi.ceph.io] [drivers] [openshift-storage.cephfs.csi.ceph.com]]",
		"Role openshift-storage [[patch] [csi.ceph.io] [drivers] [openshift-storage.rbd.csi.ceph.com]]",
		"Role tools [[patch] [example.com] [*] [edge]]",
	}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	_, out = render(t, sample(t), spec(t, "components: {registry: {manage: false}}"))
	if strings.Contains(text(out), gitops.RBACFile) {
		t.Error("roles were written, although the default instance needs none")
	}
}

func TestANewDiskSizeSyncsOnGCP(t *testing.T) {
	for provider, want := range map[string]string{
		"kind: AWSMachineProviderConfig": "RespectIgnoreDifferences=true",
		"kind: GCPMachineProviderSpec, machineType: n2-standard-8, disks: [{boot: true, image: rhcos, sizeGb: 128}]": "ApplyOutOfSyncOnly=true",
	} {
		s := sample(t)
		for _, set := range s.MachineSets() {
			s = patched(t, s, fmt.Sprintf("%s, metadata: {namespace: openshift-machine-api, name: %s}, spec: {template: {spec: {providerSpec: {value: {%s}}}}}", aSet, set.Name, provider))
		}
		_, out := render(t, s, nil)
		application := parse(t, fileOf(t, out, gitops.ApplicationFile))
		options, _, _ := unstructured.NestedStringSlice(application.Object, "spec", "syncPolicy", "syncOptions")
		if diff := cmp.Diff([]string{"ServerSideApply=true", "ClientSideApplyMigration=false", "FailOnSharedResource=true", want}, options); diff != "" {
			t.Errorf("%s (-want +got):\n%s", provider, diff)
		}
		if ignored, _, _ := unstructured.NestedSlice(application.Object, "spec", "ignoreDifferences"); len(ignored) != 3 {
			t.Errorf("%s: want the boot image of three MachineSets ignored, got %v", provider, ignored)
		}
	}
}

func TestListsAreWrittenAsTheWebhookStoresThem(t *testing.T) {
	s := patched(t, sample(t), aSet+", metadata: {namespace: openshift-machine-api, name: "+workerSet+`}, spec: {template: {spec: {providerSpec: {value: {
  blockDevices: [{ebs: {kmsKey: {arn: ""}, volumeSize: 120}}, {ebs: {kmsKey: {id: own}}}, {virtualName: ephemeral0}], tags: [{name: team, value: ""}]}}}}}`)
	_, out := render(t, s, nil)
	set := parse(t, fileOf(t, out, "030_machineset_openshift-machine-api_"+infraSet+".yaml"))
	got, _, _ := unstructured.NestedMap(set.Object, "spec", "template", "spec", "providerSpec", "value")
	want := parse(t, `{blockDevices: [{ebs: {kmsKey: {}, volumeSize: 120}}, {ebs: {kmsKey: {id: own}}}, {virtualName: ephemeral0}], tags: [{name: team, value: ""}]}`)
	for key, value := range want.Object {
		if diff := cmp.Diff(value, got[key]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", key, diff)
		}
	}
}
