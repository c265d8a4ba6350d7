package gitops

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	infraPool = "{name: infra, machines: {replicas: 3, healthCheck: true}, machineConfigPool: true}"
	// proxy is a custom component, which Argo CD needs a Role for.
	proxy = "proxy: {object: {apiVersion: apps/v1, kind: Deployment, namespace: openshift-gitops, name: proxy}, " +
		"selectorPath: spec.template.spec.nodeSelector, tolerationsPath: spec.template.spec.tolerations}"
	proxyDeployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: openshift-gitops, name: proxy}, spec: {replicas: 0,
  selector: {matchLabels: {app: proxy}}, template: {metadata: {labels: {app: proxy}}, spec: {containers: [{name: main, image: proxy}]}}}}`
	shardNamespace = "openshift-ingress-operator"
)

func TestSync(t *testing.T) {
	s := start(t)
	for _, step := range []struct {
		name string
		run  func(*site)
	}{
		{"new machines go through Git alone", syncNewMachines},
		{"oc apply after a sync", syncAfterApply},
		{"each protection is needed", syncWithoutProtection},
		{"adopted nodes need the run that render prints", syncAdoptedNodes},
		{"the files of a revert restore every placement", syncRevert},
		{"a policy upgrades the operator", upgradeByPolicy},
	} {
		if !t.Run(step.name, func(t *testing.T) { s.t = t; step.run(s) }) {
			return
		}
	}
}

func shard(name string) string {
	return fmt.Sprintf(`{apiVersion: operator.openshift.io/v1, kind: IngressController, metadata: {namespace: %s, name: %[2]s, labels: {team: web}},
  spec: {domain: %[2]s.example.com, replicas: 1, routeSelector: {matchLabels: {type: %[2]s}}}}`, shardNamespace, name)
}

func shardFile(name string) string {
	return "300_ingresscontroller_" + shardNamespace + "_" + name + ".yaml"
}

// shardFields returns what shard wrote, and the role of the nodes that the shard selects.
func (s *site) shardFields(name string) string {
	s.t.Helper()
	const fields = "{.metadata.labels.team} {.spec.domain} {.spec.replicas} {.spec.routeSelector.matchLabels.type} {.spec.nodePlacement.tolerations[0].key}"
	return strings.TrimSpace(string(s.oc("", "get", "ingresscontroller", name, "-n", shardNamespace, "-o", "jsonpath="+fields)))
}

const infraRole = "node-role.kubernetes.io/infra"

func (s *site) wantShardKept(name string) {
	s.t.Helper()
	if got, want := s.shardFields(name), fmt.Sprintf("web %s.example.com 1 %[1]s %s", name, infraRole); got != want {
		s.t.Errorf("shard %s has %q, want %q", name, got, want)
	}
}

// placements returns the spec of each object that configures a component, and the monitoring configuration.
func (s *site) placements() string {
	return string(s.oc("", "get", "ingresscontroller/default", "-n", shardNamespace, "-o", "jsonpath={.spec}")) +
		string(s.oc("", "get", "configs.imageregistry.operator.openshift.io/cluster", "dnses.operator.openshift.io/default", "imagepruner/cluster", "-o", "jsonpath={.items[*].spec}")) +
		string(s.oc("", "get", "deployment/proxy", "-n", "openshift-gitops", "-o", "jsonpath={.spec}")) +
		string(s.oc("", "get", "configmap/cluster-monitoring-config", "-n", "openshift-monitoring", "-o", "jsonpath={.data}")) +
		string(s.oc("", "get", "configmap/user-workload-monitoring-config", "-n", "openshift-user-workload-monitoring", "-o", "jsonpath={.data}"))
}

func syncRevert(s *site) {
	if out, err := s.command(s.plugin, "revert", "--yes").CombinedOutput(); err == nil || !strings.Contains(string(out), "render --revert") {
		s.t.Errorf("revert does not stop and point to render --revert: %v\n%s", err, out)
	}
	var r rendering
	s.must(json.Unmarshal(s.infra("render", "--revert", "--out", "git", "-o", "json"), &r))
	if r.First != nil {
		s.infra(append(r.First.Command[2:], "--yes")...)
	}
	s.sync("git")
	if diff := cmp.Diff(s.original, s.placements()); diff != "" {
		s.t.Errorf("the placements differ (-before the move +now):\n%s", diff)
	}
	s.infra(append(r.Afterwards.Command[2:], "--yes")...)
	if left := s.oc("", "get", "nodes", "-l", infraRole, "-o", "name"); len(left) > 0 {
		s.t.Errorf("infra nodes are left:\n%s", left)
	}
}

func syncNewMachines(s *site) {
	s.setLayout("{pools: [" + infraPool + "], components: {" + proxy + "}}")
	s.oc(strings.Join([]string{
		shard("applied"), proxyDeployment,
		`{apiVersion: imageregistry.operator.openshift.io/v1, kind: ImagePruner, metadata: {name: cluster}, spec: {logLevel: Debug}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: openshift-monitoring, name: cluster-monitoring-config, labels: {team: web}}}`,
	}, "\n---\n"), "apply")
	s.oc(shard("saved"), "create", "--save-config")
	s.oc(shard("late"), "create")
	s.oc("", "patch", "configs.imageregistry.operator.openshift.io/cluster", "--type=merge", "-p", `{"spec": {"tolerations": [{"key": "mine", "operator": "Exists"}]}}`)
	s.must(s.Settle(s.t.Context()))
	s.original = s.placements()
	r := s.render()
	if r.First != nil || r.Afterwards != nil || len(r.Refused) > 0 || len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], shardNamespace+"/applied") {
		s.t.Fatalf("got %+v, want no run, and one warning about the objects that oc applied", r)
	}
	// This manager gets a field, and the last-applied annotation, that the render has not seen.
	s.oc(strings.Replace(shard("late"), "team: web", "team: web, tier: edge", 1), "apply")

	s.wantSyncToFail("git", "Config cluster", "ImagePruner cluster", "forbidden")
	if ready := s.oc("", "get", "nodes", "-l", infraRole, "-o", `jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}`); string(ready) != "True True True" {
		s.t.Errorf("the registry's wave did not wait for three Ready nodes: %q", ready)
	}
	s.oc("", "apply", "--validate=false", "-f", "git/argocd/rbac.yaml")
	s.sync("git")

	for _, name := range []string{"applied", "saved", "late"} {
		s.wantShardKept(name)
	}
	for want, object := range map[string][]string{
		"edge":  {"ingresscontroller/late", "-n", shardNamespace, "-o", "jsonpath={.metadata.labels.tier}"},
		"Debug": {"imagepruner/cluster", "-o", "jsonpath={.spec.logLevel}"},
		"web":   {"configmap/cluster-monitoring-config", "-n", "openshift-monitoring", "-o", "jsonpath={.metadata.labels.team}"},
		"0":     {"deployment/proxy", "-n", "openshift-gitops", "-o", "jsonpath={.spec.replicas}"},
	} {
		if got := s.oc("", append([]string{"get"}, object...)...); string(got) != want {
			s.t.Errorf("%s has %q, want %q", object[0], got, want)
		}
	}
	s.wantMoveComplete()
}

func syncAfterApply(s *site) {
	s.oc(shard("applied"), "apply")
	s.wantShardKept("applied")
	s.sync(s.only(shardFile("applied"), ""))
	s.wantShardKept("applied")
}

// syncWithoutProtection shows that the engine does the harm that the files guard against.
func syncWithoutProtection(s *site) {
	s.oc("", "delete", "ingresscontroller", "-n", shardNamespace, "saved")
	s.oc(shard("saved"), "create", "--save-config")
	s.oc(shard("applied"), "apply")
	s.render()
	for name, protection := range map[string]string{"saved": "last-applied-configuration", "applied": "ClientSideApplyMigration"} {
		s.sync(s.only(shardFile(name), protection))
		if got := s.shardFields(name); got != infraRole {
			s.t.Errorf("without %s, shard %s has %q: want only its placement", protection, name, got)
		}
	}

	s.oc("", "delete", "ingresscontroller", "-n", shardNamespace, "late")
	s.wantSyncToFail(s.only(shardFile("late"), ""), "IngressController late", "uid mismatch")
	if found := s.oc("", "get", "ingresscontroller", "late", "-n", shardNamespace, "--ignore-not-found"); len(found) > 0 {
		s.t.Errorf("the deleted shard is back:\n%s", found)
	}
	s.sync(s.only(shardFile("late"), "uid:"))
	if got := s.shardFields("late"); got != infraRole {
		s.t.Errorf("without a UID, the deleted shard has %q: want it back with only its placement", got)
	}

	s.oc("", "delete", "ingresscontroller", "-n", shardNamespace, "applied", "saved", "late")
	s.must(s.Settle(s.t.Context()))
	if r := s.render(); len(r.Removed) != 3 {
		s.t.Errorf("got %+v, want the three shards' files removed", r)
	}
}

func syncAdoptedNodes(s *site) {
	const edge = "{name: edge, nodes: {names: [ip-10-0-12-22.ec2.internal, ip-10-0-72-22.ec2.internal]}}"
	s.setLayout("{pools: [" + infraPool + ", " + edge + "], components: {router: {pool: edge}, " + proxy + "}, acceptedRisks: [pod-data-loss]}")
	r := s.render()
	if r.First == nil || !slices.Contains(r.First.Command, "--until") || r.Afterwards != nil {
		s.t.Fatalf("got %+v, want a part of an apply first", r)
	}
	s.infra(append(r.First.Command[2:], "--yes")...)
	s.wantSameBytes()
	s.sync("git")
	s.wantMoveComplete()
}
