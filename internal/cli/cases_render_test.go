package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/internal/gitops"
)

func TestRenderOfAShardMadeWithSaveConfig(t *testing.T) {
	t.Parallel()
	const name, file = "addons/render-last-applied.yaml", "300_ingresscontroller_openshift-ingress-operator_internal.yaml"
	type rendering struct {
		Warnings   []string
		Refused    []gitops.Refusal
		Afterwards *struct{ Command []string }
	}

	// The case has no UID, so no file could keep a sync from creating the shard again.
	dir := t.TempDir()
	r := decode[rendering](t, run(t, succeeds, caseArgs(t, name, "--out", dir, "-o", "json")...))
	if len(r.Refused) != 1 || r.Refused[0].File != file || r.Refused[0].Reason != gitops.UIDUnknown || r.Afterwards == nil {
		t.Errorf("got %+v, want the shard refused, and an apply that places it", r)
	}
	wantAll(t, strings.Join(r.Warnings, "\n"), "IngressController openshift-ingress-operator/internal is left out")
	wantNone(t, read(t, filepath.Join(dir, "kustomization.yaml")), file)

	// With a UID, as on a live cluster, the shard is rendered, and its file overwrites the last-applied annotation.
	withUID := write(t, strings.Replace(read(t, filepath.Join(casesDir, name)), "  name: internal\n", "  name: internal\n  uid: 7f3a\n", 1))
	r = decode[rendering](t, run(t, succeeds, caseArgs(t, name, "--from", withUID, "--out", dir, "-o", "json")...))
	if len(r.Refused)+len(r.Warnings) > 0 || r.Afterwards != nil {
		t.Errorf("got %+v, want the shard in the files", r)
	}
	wantAll(t, read(t, filepath.Join(dir, "kustomization.yaml")), file)
	wantAll(t, read(t, filepath.Join(dir, file)), "uid: 7f3a",
		`kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"operator.openshift.io/v1","kind":"IngressController"}'`)
}
