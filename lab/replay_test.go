package lab_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

// startUndisturbed starts a lab and checks that loading the dump moved no running pod and unbound no volume.
func startUndisturbed(t *testing.T, opts lab.Options) *lab.Cluster {
	t.Helper()
	nodes := map[client.ObjectKey]string{}
	opts.Edit = func(o *unstructured.Unstructured) bool {
		if phase, _, _ := unstructured.NestedString(o.Object, "status", "phase"); o.GetKind() == "Pod" && phase == "Running" &&
			o.GetDeletionTimestamp() == nil {
			nodes[client.ObjectKeyFromObject(o)], _, _ = unstructured.NestedString(o.Object, "spec", "nodeName")
		}
		return true
	}
	c := start(t, opts)
	if len(nodes) == 0 {
		t.Fatal("the dump has no running pods")
	}
	for _, pod := range pods(t, c) {
		if key := client.ObjectKeyFromObject(&pod); pod.Spec.NodeName == nodes[key] && pod.Status.Phase == corev1.PodRunning {
			delete(nodes, key)
		}
	}
	for pod, node := range nodes {
		t.Errorf("%s no longer runs on %s", pod, node)
	}
	// A StatefulSet's replacement would have the same name, so look for deletions too.
	writes, err := c.Writes(t.Context(), "")
	must(t, err)
	for _, write := range writes {
		t.Errorf("%s: %s", write.User, write)
	}
	var claims corev1.PersistentVolumeClaimList
	must(t, c.Client.List(t.Context(), &claims))
	for _, claim := range claims.Items {
		volume := get(t, c, &corev1.PersistentVolume{ObjectMeta: named("", claim.Spec.VolumeName)})
		if claim.Status.Phase != corev1.ClaimBound || volume.Spec.ClaimRef.UID != claim.UID {
			t.Errorf("claim %s is %s, and its volume refers to %v", claim.Name, claim.Status.Phase, volume.Spec.ClaimRef)
		}
	}
	return c
}

func TestMustGathersReplayUndisturbed(t *testing.T) {
	t.Parallel()
	corpus := os.Getenv("OC_INFRA_CORPUS")
	if corpus == "" {
		t.Skip("OC_INFRA_CORPUS is not set")
	}
	for _, dump := range []string{"must-gather-4.18-gcp", "must-gather-4.8-aws", "must-gather-4.9-metal"} {
		t.Run(dump, func(t *testing.T) {
			t.Parallel()
			startUndisturbed(t, lab.Options{From: []string{filepath.Join(corpus, "dumps", dump)}})
		})
	}
}

func TestMissingDumpIsNamed(t *testing.T) {
	_, err := lab.Start(t.Context(), lab.Options{From: []string{"no-such-dump"}})
	if err == nil || !strings.Contains(err.Error(), "no-such-dump") {
		t.Fatalf("got %v, want an error that names the path", err)
	}
}
