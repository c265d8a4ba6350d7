package programs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	condaKubernetes = "1.34.3"
	// goKubernetes is the version that tools/go.mod requires.
	goKubernetes = "v1.37.2"
)

// A source is one way to install the programs into a subdirectory of the cache.
type source struct {
	dir     string
	client  string
	notice  string
	install func(ctx context.Context, dir string) error
}

var (
	condaForge = source{
		dir:     "conda-" + condaKubernetes,
		client:  "oc",
		notice:  "installing etcd, Kubernetes and oc from conda-forge",
		install: installFromConda,
	}
	goModules = source{
		dir:     "go-" + goKubernetes,
		client:  "kubectl",
		notice:  "building etcd and Kubernetes from Go modules (once; about 11 minutes on two cores)",
		install: buildFromModules,
	}
)

// marker returns the path of a file that is written last, so that an interrupted install does not count as finished.
func (s source) marker(cache string) string { return filepath.Join(cache, s.dir, ".complete") }

func (s source) installed(cache string) bool {
	_, err := os.Stat(s.marker(cache))
	return err == nil
}

func (s source) ensure(ctx context.Context, cache string, log io.Writer) error {
	if s.installed(cache) {
		return nil
	}
	dir := filepath.Join(cache, s.dir)
	_, _ = fmt.Fprintf(log, "lab: %s into %s\n", s.notice, dir)
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := s.install(ctx, dir); err != nil {
		return err
	}
	return os.WriteFile(s.marker(cache), nil, 0o600)
}

func condaClient() string {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

func installFromConda(ctx context.Context, dir string) error {
	client := condaClient()
	if client == "" {
		return errors.New("none of micromamba, mamba and conda is on PATH")
	}
	err := run(exec.CommandContext(ctx, client, "create", "--yes", "--prefix", dir, "--override-channels", "-c", "conda-forge",
		"kubernetes-server="+condaKubernetes, "etcd=3.4.16", "openshift-cli"))
	if err != nil {
		return fmt.Errorf("%w\nset %s=go to build the programs from Go modules instead", err, SourceEnv)
	}
	return nil
}

func buildFromModules(ctx context.Context, dir string) error {
	bin := filepath.Join(dir, "bin")
	flags := "-s -w -X k8s.io/component-base/version.gitVersion=" + goKubernetes
	build := exec.CommandContext(ctx, "go", "build", "-ldflags", flags, "-o", bin+string(filepath.Separator), "tool")
	build.Dir = filepath.Join(labDir(), "tools")
	build.Env = append(os.Environ(), "GOWORK=off")
	if err := run(build); err != nil {
		return err
	}
	// Go names etcd after its package, go.etcd.io/etcd/server/v3.
	return os.Rename(filepath.Join(bin, "server"), filepath.Join(bin, "etcd"))
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
