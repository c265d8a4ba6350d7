package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/infranodes/oc-infra/lab"
)

const (
	root   = "../.."
	sample = root + "/examples/cluster"
	addons = root + "/examples/addons"
)

// pluginDir holds the binary, under the names by which oc and kubectl look for it.
var pluginDir string

func TestMain(m *testing.M) {
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())
	dir, err := os.MkdirTemp("", "oc-infra-e2e-")
	if err == nil && !testing.Short() {
		err = installPlugin(dir)
	}
	code := 1
	if pluginDir = dir; err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, "building oc-infra:", err)
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func installPlugin(dir string) error {
	binary, err := lab.OCInfra(context.Background())
	if err != nil {
		return err
	}
	return errors.Join(os.Symlink(binary, filepath.Join(dir, "oc-infra")), os.Symlink(binary, filepath.Join(dir, "kubectl-infra")))
}

// A process is a command that has been started.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr output
	began          time.Time
}

// output is a buffer that can be read while a process writes to it.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// prepare returns a process that has not been started. Its environment names no cluster except the one in kubeconfig.
func prepare(t *testing.T, kubeconfig, program string, args ...string) *process {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	p := &process{cmd: exec.CommandContext(ctx, program, args...), began: time.Now()}
	p.cmd.Env = lab.OCInfraEnv("KUBECONFIG="+kubeconfig, "HOME="+t.TempDir(), "PATH="+pluginDir)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	return p
}

func (p *process) start(t *testing.T) *process {
	t.Helper()
	must(t, p.cmd.Start())
	return p
}

// launch starts oc-infra.
func launch(t *testing.T, kubeconfig string, args ...string) *process {
	t.Helper()
	return prepare(t, kubeconfig, filepath.Join(pluginDir, "oc-infra"), args...).start(t)
}

// killed is the exit code of a process that a signal ended.
const killed = -1

// wait returns the exit code, and logs the output if the test fails.
func (p *process) wait(t *testing.T) int {
	t.Helper()
	_ = p.cmd.Wait() // The exit code is checked instead.
	code := p.cmd.ProcessState.ExitCode()
	command := strings.Join(p.cmd.Args[1:], " ")
	cpu := p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
	t.Logf("%s: exit %d after %.1fs (CPU %.1fs)", command, code, time.Since(p.began).Seconds(), cpu.Seconds())
	t.Cleanup(func() {
		if stdout := p.stdout.String(); t.Failed() && strings.HasPrefix(stdout, "{") {
			t.Logf("$ %s\n%s", command, &p.stderr)
		} else if t.Failed() {
			t.Logf("$ %s\n%s%s", command, stdout, &p.stderr)
		}
	})
	return code
}

// exits waits for the process, and checks its exit code and that its output contains each of says.
func (p *process) exits(t *testing.T, want int, says ...string) *process {
	t.Helper()
	if code := p.wait(t); code != want {
		t.Fatalf("got exit code %d, want %d", code, want)
	}
	for _, words := range says {
		if !p.printed(words) {
			t.Errorf("the output lacks %q", words)
		}
	}
	return p
}

// printed reports whether the output contains words, ignoring how lines were wrapped.
func (p *process) printed(words string) bool {
	return strings.Contains(strings.Join(strings.Fields(p.stdout.String()+p.stderr.String()), " "), words)
}

func decode[T any](t *testing.T, p *process) T {
	t.Helper()
	var result T
	must(t, json.Unmarshal([]byte(p.stdout.String()), &result))
	return result
}

// withLongGrace returns the arguments of a run that should succeed, even on a busy machine.
func withLongGrace(command string, args ...string) []string {
	return append([]string{command, "--yes", "--grace=10s", "--timeout=4m"}, args...)
}

// applyWithShortGrace returns the arguments of an apply that is expected to give up on a stuck rollout.
func applyWithShortGrace(args ...string) []string {
	return append([]string{"apply", "--yes", "--grace=3s", "--timeout=4m"}, args...)
}

// layoutFile writes an InfraLayout with this spec, which is in YAML's flow style.
func layoutFile(t *testing.T, spec string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "layout.yaml")
	text := "apiVersion: infranodes.dev/v1alpha1\nkind: InfraLayout\nmetadata: {name: cluster}\nspec: " + spec + "\n"
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// The parts of the JSON output that the tests read.
type (
	object struct{ Kind, Namespace, Name string }

	runRecord struct {
		User, ClusterID       string
		StartedAt, FinishedAt time.Time
		Succeeded, DryRun     bool
		PlanDigest            string
		Steps                 []struct {
			Stage, Action, Result string
			Object                object
			PutBack               bool
			At                    time.Time
		}
		Removes []struct {
			Object object
			Reason string
		}
		Failure struct{ Reason, Stage, Cause, Next, PutBack string }
	}

	auditReport struct {
		Findings []struct {
			Rule, Severity, Message string
			Object                  object
		}
		Unchecked    []struct{ Rule, Reason string }
		Subscription struct {
			Nodes []struct {
				Name     string
				Billable *bool
			}
		}
	}
)
