package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	imageregistryv1 "github.com/openshift/api/imageregistry/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/lab"
)

func TestMustGatherThroughOC(t *testing.T) {
	corpus := os.Getenv("OC_INFRA_CORPUS")
	if corpus == "" {
		t.Skip("OC_INFRA_CORPUS is not set")
	}
	s := start(t, lab.Options{From: []string{filepath.Join(corpus, "dumps", "must-gather-4.18-gcp")}})
	s.watchRouter(t)
	s.applyThroughOC(t)
	s.wantMoved(t, 3)
	s.wantNoWrite(t, func() { s.applyThroughOC(t) })
	auditIsClean(t, s)
	revertsToOriginal(t, s)
}

func (s *testCluster) applyThroughOC(t *testing.T, args ...string) {
	t.Helper()
	programs, err := lab.Programs(t.Context())
	must(t, err)
	prepare(t, s.Kubeconfig, programs.OC, append([]string{"infra", "apply", "--yes"}, args...)...).start(t).exits(t, 0)
}

// TestNewMachines creates a pool of new machines, audits it, changes it and reverts it.
func TestNewMachines(t *testing.T) {
	s := start(t, lab.Options{From: []string{sample}, Edit: needingDefaults})
	s.watchRouter(t)
	s.runSteps(t,
		testStep{"a user who may not write is told so first", refusesWithoutPermission},
		testStep{"the Machine API's webhook refuses an invalid clone", invalidCloneIsRefused},
		testStep{"a failed Machine stops the run early", stopsOnFailedMachine},
		testStep{"apply moves the components and records it", appliesAndRecords},
		testStep{"the webhook's defaults leave nothing to do", defaultsLeaveNothingToDo},
		testStep{"a terminal gets a line for each stage", terminalShowsStages},
		testStep{"status -w follows changes", statusFollowsChanges},
		testStep{"audit is clean", auditIsClean},
		testStep{"the shipped role is enough to audit", auditorSeesAll},
		testStep{"a forbidden list is never a pass", forbiddenIsUnchecked},
		testStep{"an application on an infra node makes its node billable", auditFindsApplicationOnInfra},
		testStep{"a snapshot gives the same audit and holds no secret", snapshotGivesSameAudit},
		testStep{"labels and taints reach MachineSets, Machines and Nodes", changesLabelsAndTaints},
		testStep{"the pool grows and shrinks", scales},
		testStep{"a new size replaces the machines one by one", resizes},
		testStep{"revert restores everything", revertsToOriginal},
	)
}

func refusesWithoutPermission(t *testing.T, s *testCluster) {
	launch(t, s.auditor(t), applyWithShortGrace()...).exits(t, 1, "cannot watch")
	const viewer = "viewer"
	role := shippedRole(t)
	for i := range role.Rules {
		role.Rules[i].Verbs = append(role.Rules[i].Verbs, "watch")
	}
	launch(t, s.grant(t, viewer, role), withLongGrace("apply")...).exits(t, 1,
		viewer+" may not", "create machinesets.machine.openshift.io in "+machineNamespace,
		"patch ingresscontrollers.operator.openshift.io")
	requests, err := s.Requests(t.Context(), viewer)
	must(t, err)
	for _, r := range requests {
		if r.IsWrite() || r.Verb == "patch" {
			t.Errorf("the run went on to %s", r)
		}
	}
}

func stopsOnFailedMachine(t *testing.T, s *testCluster) {
	must(t, s.FailMachines("vCPU limit exceeded"))
	run := s.run(t, withLongGrace("apply", "-o=json")...).exits(t, 1, "vCPU limit exceeded", "router-default")
	record := decode[runRecord](t, run)
	if record.Failure.Reason != "Stalled" || record.Failure.Stage != "nodes" || record.Failure.Next == "" {
		t.Errorf("got the failure %+v, want a stalled nodes stage and a next step", record.Failure)
	}
	for _, step := range record.Steps {
		if (step.Stage == "components") != (step.Result == "not-run") {
			t.Errorf("got %+v, want all but the components' steps done", step)
		}
	}
	must(t, s.FailMachines(""))
	revertsToOriginal(t, s)
}

func appliesAndRecords(t *testing.T, s *testCluster) {
	before := len(s.writes(t))
	record := decode[runRecord](t, s.apply(t, "-o=json"))
	s.wantMoved(t, 3)
	s.wantOn(t, true, names(s.infraNodes(t)), "openshift-user-workload-monitoring", "")

	var recorded, made []string
	for _, step := range record.Steps {
		recorded = append(recorded, fmt.Sprint(step.Action, " ", step.Object.Name, " ", step.Result))
	}
	for _, write := range s.writes(t)[before:] {
		if write.Resource != "leases" {
			made = append(made, fmt.Sprint(write.Verb, " ", write.Name, " done"))
		}
	}
	if diff := cmp.Diff(made, recorded); diff != "" || len(made) == 0 {
		t.Errorf("the record differs from the audit log (-log +record):\n%s", diff)
	}
	if !record.Succeeded || record.User != lab.Admin || record.ClusterID == "" || !record.FinishedAt.After(record.StartedAt) {
		t.Errorf("got the record %+v, want success, the user, the cluster and the times", record)
	}
	s.wantNoLease(t)
	s.wantNoWrite(t, func() { s.apply(t) })
}

// TestHalfDoneByHand starts from a manual move with a common mistake: the taints have a value and the tolerations do
// not.
func TestHalfDoneByHand(t *testing.T) {
	s := start(t, lab.Options{From: []string{sample}})
	const (
		selector    = `{"` + infraRole + `": ""}`
		tolerations = `[{"key": "` + infraRole + `", "effect": "NoSchedule"}, {"key": "` + infraRole + `", "effect": "NoExecute"}]`
	)
	taints := []corev1.Taint{
		{Key: infraRole, Value: "reserved", Effect: corev1.TaintEffectNoSchedule},
		{Key: infraRole, Value: "reserved", Effect: corev1.TaintEffectNoExecute},
	}
	for _, name := range adoptedNodes {
		node := get(t, s, &corev1.Node{ObjectMeta: named("", name)})
		node.Labels[infraRole], node.Spec.Taints = "", taints
		must(t, s.Client.Update(t.Context(), node))
	}
	s.patch(t, defaultRouter(), `{"spec": {"nodePlacement": {"nodeSelector": {"matchLabels": `+selector+`}, "tolerations": `+tolerations+`}}}`)
	s.patch(t, registryConfig(), `{"spec": {"nodeSelector": `+selector+`, "tolerations": `+tolerations+`}}`)
	config := get(t, s, monitoringConfig())
	config.Data["config.yaml"] += "thanosQuerier: {nodeSelector: " + selector + ", tolerations: " + tolerations + "}\n"
	must(t, s.Client.Update(t.Context(), config))
	must(t, s.Settle(t.Context()))
	for _, namespace := range []string{routerNamespace, registryNamespace, monitoringNamespace} {
		if !slices.ContainsFunc(s.pods(t, namespace, ""), func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" }) {
			t.Fatalf("%s has no Pending pod to repair", namespace)
		}
	}

	s.apply(t)
	s.wantMoved(t, 3)
	for _, node := range s.infraNodes(t) {
		if !slices.Contains(adoptedNodes, node.Name) || len(node.Spec.Taints) != len(taints) {
			t.Errorf("%s has the taints %v; want the nodes and taints that were there", node.Name, node.Spec.Taints)
		}
	}
	for _, write := range s.writes(t) {
		if write.Verb == "create" && write.Resource == "machinesets" {
			t.Errorf("the run duplicated the nodes: %s", write)
		}
	}
	s.wantNoWrite(t, func() { s.apply(t) })
}

func defaultRouter() *operatorv1.IngressController {
	return &operatorv1.IngressController{ObjectMeta: named("openshift-ingress-operator", "default")}
}

func registryConfig() *imageregistryv1.Config {
	return &imageregistryv1.Config{ObjectMeta: named("", "cluster")}
}

func monitoringConfig() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(monitoringNamespace, "cluster-monitoring-config")}
}
