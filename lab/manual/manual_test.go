package manual

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/creack/pty"
	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/infranodes/oc-infra/hack/manual"
	"github.com/infranodes/oc-infra/lab"
)

const root = "../.."

var update = flag.Bool("update", false, "rewrite the output that the manual shows")

// readingOrders lists the pages for each lab. A page finds the cluster as the page before it left it.
var readingOrders = map[string][]string{
	"new machines": {
		"docs/first-move.md", "README.md", "docs/change-control.md", "docs/day-two.md", "docs/on-call.md",
	},
	"existing nodes": {
		"docs/existing-nodes.md", "docs/audit.md", "docs/input.md", "docs/troubleshooting.md", "docs/gitops.md",
		"docs/install.md", "docs/operator.md", "docs/runbooks.md", "docs/uninstall.md", "docs/revert.md",
	},
}

// varying matches what differs between two runs: times, ages, the random ends of the names of Machines, and how many nodes
// the scheduler spreads a component over.
var varying = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d|\b(\d+[ms])+\b|-us-east-1[a-c]-\w{5}\b|\b[23] infra nodes`)

func TestEveryPageIsRun(t *testing.T) {
	var listed []string
	for _, pages := range readingOrders {
		listed = append(listed, pages...)
	}
	for _, page := range manual.LoadAll(t, root) {
		needsCluster := slices.ContainsFunc(page.Blocks, (*manual.Block).NeedsCluster)
		if needsCluster && !page.ForContributors() && !slices.Contains(listed, page.Name) {
			t.Errorf("%s has commands that need a cluster; add it to readingOrders", page.Name)
		}
	}
}

func TestClusterCommands(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a control plane")
	}
	log.SetLogger(logr.Discard())
	bin := installPrograms(t)
	for name, pages := range readingOrders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster, err := lab.Start(t.Context(), lab.Options{From: []string{root + "/examples/cluster", "testdata/other-kinds.yaml"}})
			must(t, err)
			t.Cleanup(cluster.Stop)
			operator := &operatorProcess{cluster: cluster, binary: filepath.Join(bin, "oc-infra")}
			t.Cleanup(operator.stop)

			shell := manual.NewShell(t, root, bin, cluster.Kubeconfig)
			shell.Cluster, shell.Update, shell.Varying = true, *update, varying
			shell.Env = lab.OCInfraEnv(shell.Env...)
			shell.Prepare = func(t *testing.T, cmd *exec.Cmd) {
				operator.followDeployment(t)
				cmd.Stdin = terminalThatSaysYes(t)
				cmd.Env = append(cmd.Env, exampleNames(t, cluster)...)
			}
			for _, page := range pages {
				shell.Run(t, manual.Load(t, root, page))
			}
		})
	}
}

// installPrograms returns a directory with the lab's oc and with the plugin.
func installPrograms(t *testing.T) string {
	bin := t.TempDir()
	binary, err := lab.OCInfra(t.Context())
	must(t, err)
	must(t, os.Symlink(binary, filepath.Join(bin, "oc-infra")))
	programs, err := lab.Programs(t.Context())
	must(t, err)
	must(t, os.Symlink(programs.OC, filepath.Join(bin, "oc")))
	must(t, os.Symlink("oc-infra", filepath.Join(bin, "kubectl-infra"))) // The lab's oc may be kubectl.
	return bin
}

// terminalThatSaysYes returns a standard input that confirms the prompt of apply and revert.
func terminalThatSaysYes(t *testing.T) *os.File {
	keyboard, terminal, err := pty.Open()
	must(t, err)
	t.Cleanup(func() { _, _ = keyboard.Close(), terminal.Close() })
	_, err = keyboard.WriteString("y\n")
	must(t, err)
	return terminal
}

// exampleNames returns the variables that the pages ask the reader to set.
func exampleNames(t *testing.T, cluster *lab.Cluster) []string {
	names := []string{"NAMESPACE=openshift-monitoring", "POD=prometheus-k8s-0", "NODE=ip-10-0-12-22.ec2.internal"}
	var nodes corev1.NodeList
	must(t, cluster.Client.List(t.Context(), &nodes, client.HasLabels{"node-role.kubernetes.io/infra"}))
	if len(nodes.Items) > 0 {
		names = append(names, "INFRA_NODE="+nodes.Items[0].Name)
	}
	return names
}

// operatorProcess takes the place of the operator's pod, because the lab runs no containers.
type operatorProcess struct {
	cluster *lab.Cluster
	binary  string
	cmd     *exec.Cmd
}

// followDeployment starts the operator if its Deployment exists, and stops it if not.
func (o *operatorProcess) followDeployment(t *testing.T) {
	err := o.cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: "oc-infra", Name: "oc-infra"}, &appsv1.Deployment{})
	must(t, client.IgnoreNotFound(err))
	if err != nil {
		o.stop()
	} else if o.cmd == nil {
		kubeconfig, err := o.cluster.KubeconfigForServiceAccount(t.Context(), "oc-infra", "oc-infra")
		must(t, err)
		cmd := exec.Command(o.binary, "operator", "--kubeconfig", kubeconfig, "--health-probe-bind-address", "0")
		cmd.Env, cmd.Stderr = lab.OCInfraEnv(), t.Output()
		must(t, cmd.Start())
		o.cmd = cmd
	}
}

func (o *operatorProcess) stop() {
	if o.cmd != nil {
		_ = o.cmd.Process.Kill()
		_ = o.cmd.Wait()
		o.cmd = nil
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
