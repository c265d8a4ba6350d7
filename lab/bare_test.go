package lab_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/lab"
)

func TestBareLab(t *testing.T) {
	t.Parallel()
	c := start(t, lab.Options{
		From: []string{"testdata/trimmed.yaml"}, Bare: true, NoMachineAPI: true,
		Edit: func(o *unstructured.Unstructured) bool { return o.GetName() != "dropped" },
	})
	programs, err := lab.Programs(t.Context())
	must(t, err)
	cache := t.TempDir()
	oc := func(kubeconfig, args string) (string, error) {
		cmd := exec.CommandContext(t.Context(),
			programs.OC, append(strings.Fields(args), "--kubeconfig", kubeconfig, "--cache-dir", cache)...)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}

	t.Run("replay fills the gaps of trimmed manifests", func(t *testing.T) {
		if err := c.Client.List(t.Context(), &machinev1.MachineList{}); !meta.IsNoMatchError(err) {
			t.Errorf("listing Machines: got %v, want no such kind", err)
		}
		out, _ := oc(c.Kubeconfig, "get pods,replicasets,widgets -n web -o name")
		if diff := cmp.Diff("pod/site-5d8f-a\nreplicaset.apps/site-5d8f\nwidget.example.com/one\n", out); diff != "" {
			t.Error(diff)
		}
	})

	t.Run("RBAC limits other users", func(t *testing.T) {
		user, err := c.KubeconfigFor("visitor")
		must(t, err)
		account, err := c.KubeconfigForServiceAccount(t.Context(), "web", "robot")
		must(t, err)
		for name, kubeconfig := range map[string]string{"visitor": user, "system:serviceaccount:web:robot": account} {
			if out, _ := oc(kubeconfig, "get nodes"); !strings.Contains(out, fmt.Sprintf("User %q cannot list", name)) {
				t.Errorf("%s listed nodes: %s", name, out)
			}
		}
	})

	t.Run("only accepted changes count as writes", func(t *testing.T) {
		for _, args := range []string{
			"auth can-i patch nodes", "label node kept a=b --dry-run=server",
			"delete pod -n web site-5d8f-a --dry-run=server --wait=false", "label node kept a=b",
		} {
			if out, err := oc(c.Kubeconfig, args); err != nil {
				t.Fatalf("oc %s: %v\n%s", args, err, out)
			}
		}
		if _, err := oc(c.Kubeconfig, "create namespace web"); err == nil {
			t.Error("created a namespace twice")
		}
		writes, err := c.Writes(t.Context(), lab.Admin)
		must(t, err)
		if got, want := fmt.Sprint(writes), "[patch nodes kept]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})

	t.Run("objects outlive the API server", func(t *testing.T) {
		must(t, c.RestartAPIServer(t.Context(), 0))
		get(t, c, &corev1.Node{ObjectMeta: named("", "kept")})
	})

	t.Run("Stop leaves nothing", func(t *testing.T) {
		c.Stop()
		if _, err := os.Stat(c.Dir); err == nil {
			t.Errorf("%s remains", c.Dir)
		}
		if conn, err := net.Dial("tcp", strings.TrimPrefix(c.Config.Host, "https://")); err == nil {
			t.Error("the API server still listens", conn.Close())
		}
	})
}
