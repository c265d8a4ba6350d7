package gitops

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/infranodes/oc-infra/lab"
)

const root = "../.."

type site struct {
	*lab.Cluster
	t                   *testing.T
	dir, plugin, client string
	// engine is the program in lab/argocd, and account the kubeconfig with which it syncs.
	engine, account string
	// original is the result of placements before the first sync.
	original string
}

func start(t *testing.T) *site {
	if testing.Short() {
		t.Skip("starts a control plane")
	}
	ctrllog.SetLogger(logr.Discard())
	s := &site{t: t, dir: t.TempDir()}
	s.plugin = filepath.Join(s.dir, "oc-infra")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s", "-o", s.plugin, "./cmd/oc-infra")
	build.Dir, build.Stderr = root, os.Stderr
	s.must(build.Run())
	s.engine = buildEngine(t)
	programs, err := lab.Programs(t.Context())
	s.must(err)
	s.client = programs.OC
	s.Cluster, err = lab.Start(t.Context(), lab.Options{From: []string{root + "/examples/cluster"}, Log: t.Output()})
	s.must(err)
	t.Cleanup(s.Stop)
	instance, err := os.ReadFile("testdata/default-instance.yaml")
	s.must(err)
	s.oc(string(instance), "create")
	s.account, err = s.KubeconfigForServiceAccount(t.Context(), "openshift-gitops", "openshift-gitops-argocd-application-controller")
	s.must(err)
	return s
}

// buildEngine returns a path in Go's build cache, so that the program is linked only when it has changed.
func buildEngine(t *testing.T) string {
	build := exec.CommandContext(t.Context(), "go", "tool", "-n", "argocd")
	build.Dir, build.Stderr = "../argocd", os.Stderr
	path, err := build.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(path))
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir, cmd.Env = s.dir, []string{"KUBECONFIG=" + s.Kubeconfig, "HOME=" + s.dir}
	return cmd
}

func (s *site) run(program, input string, args ...string) []byte {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := s.command(program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%v: %v\n%s%s", cmd.Args, err, stdout, &stderr)
	}
	return stdout
}

// oc runs the real client, on these manifests if there are any.
func (s *site) oc(manifests string, args ...string) []byte {
	s.t.Helper()
	if manifests != "" {
		// The marker keeps a brace from being taken for the start of JSON.
		manifests, args = "---\n"+manifests, append(args, "--validate=false", "-f", "-")
	}
	return s.run(s.client, manifests, args...)
}

func (s *site) infra(args ...string) []byte {
	s.t.Helper()
	return s.run(s.plugin, "", args...)
}

func (s *site) setLayout(spec string) {
	s.must(os.WriteFile(filepath.Join(s.dir, "layout.yaml"), []byte("spec: "+spec), 0o600))
}

type rendering struct {
	Written, Removed, Warnings []string
	Refused                    []struct{ Reason, File string }
	First, Afterwards          *struct{ Command []string }
}

func (s *site) render() (r rendering) {
	s.t.Helper()
	s.must(json.Unmarshal(s.infra("render", "-f", "layout.yaml", "--out", "git", "-o", "json"), &r))
	return r
}

// sync checks that a sync succeeds, and that the objects are in sync afterwards.
func (s *site) sync(dir string) {
	s.t.Helper()
	if outOfSync := s.run(s.engine, "", s.account, dir); len(outOfSync) > 0 {
		s.t.Errorf("out of sync after a sync:\n%s", outOfSync)
	}
}

// wantSyncToFail checks that the engine stops with a message that has each of the parts.
func (s *site) wantSyncToFail(dir string, parts ...string) {
	s.t.Helper()
	output, err := s.command(s.engine, s.account, dir).CombinedOutput()
	for _, part := range parts {
		if err == nil || !bytes.Contains(output, []byte(part)) {
			s.t.Errorf("want the sync to fail with %q, got %v:\n%s", part, err, output)
		}
	}
}

// only returns a directory with one of the rendered files and the Argo CD settings, without the lines that contain the given text.
func (s *site) only(file, without string) string {
	s.t.Helper()
	dir := s.t.TempDir()
	s.must(os.Mkdir(filepath.Join(dir, "argocd"), 0o750))
	s.must(os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("resources: ["+file+"]"), 0o600))
	for _, name := range []string{file, "argocd/application.yaml", "argocd/instance.yaml"} {
		text, err := os.ReadFile(filepath.Join(s.dir, "git", name))
		s.must(err)
		var kept strings.Builder
		for line := range strings.Lines(string(text)) {
			if without == "" || !strings.Contains(line, without) {
				kept.WriteString(line)
			}
		}
		s.must(os.WriteFile(filepath.Join(dir, name), []byte(kept.String()), 0o600))
	}
	return dir
}

func (s *site) wantSameBytes() {
	s.t.Helper()
	if r := s.render(); len(r.Written)+len(r.Removed) > 0 {
		s.t.Errorf("render changed %v and removed %v", r.Written, r.Removed)
	}
}

// wantMoveComplete checks that the move is complete. It plans with no layout, which also shows that the files record the layout.
func (s *site) wantMoveComplete() {
	s.t.Helper()
	s.must(s.Settle(s.t.Context()))
	var p struct {
		Steps []struct{ Object, Summary any }
	}
	s.must(json.Unmarshal(s.infra("plan", "-o", "json"), &p))
	if len(p.Steps) > 0 {
		s.t.Errorf("steps are left: %+v", p.Steps)
	}
	var status struct {
		Components []struct {
			Name, Pinned  string
			Pods, OnInfra int
		}
	}
	s.must(json.Unmarshal(s.infra("status", "-o", "json"), &status))
	moved := 0
	for _, c := range status.Components {
		if c.Pinned == "infra" && c.Pods > 0 && c.OnInfra == c.Pods {
			moved++
		}
	}
	if moved < 4 {
		s.t.Errorf("want the router, the registry and both monitoring stacks on infra nodes; got %+v", status.Components)
	}
	s.wantSameBytes()
}
