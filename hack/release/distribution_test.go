package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

var dist = flag.Bool("dist", false, "run TestDistribution, which compiles the product as a release does")

// TestDistribution releases the last commit from a clone, installs it in each way, and plans with each outside the checkout.
func TestDistribution(t *testing.T) {
	if !*dist {
		t.Skip("compiles every dependency again; run make test-release")
	}
	const module, version = "github.com/infranodes/oc-infra", "v0.99.0"
	output := func(dir string, env []string, argv ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
		cmd.Dir, cmd.Env, cmd.Stderr = dir, env, t.Output()
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%v: %v\n%s", argv, err, out)
		}
		return string(out)
	}
	clone, fromDeb, fromArchive, fromGo := t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
	output(root, nil, "git", "clone", "--quiet", ".", clone)
	output(clone, nil, "git", "tag", version)
	output(clone, nil, "make", "dist", "VERSION="+version, "PLATFORMS=linux/"+runtime.GOARCH)

	out := filepath.Join(clone, "dist")
	archive, deb := "oc-infra_"+version+"_linux_"+runtime.GOARCH+".tar.gz", "oc-infra_"+version[1:]+"_"+runtime.GOARCH+".deb"
	output(out, nil, "dpkg-deb", "--extract", deb, fromDeb)
	output(out, nil, "tar", "-xzf", archive, "-C", fromArchive)
	// The module comes from the clone, and its dependencies from the module cache, to which this version must not be added.
	downloads := filepath.Join(strings.TrimSpace(output(root, nil, "go", "env", "GOMODCACHE")), "cache", "download")
	output(fromGo, append(os.Environ(),
		"GOBIN="+fromGo, "GOMODCACHE="+t.TempDir(), "GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0",
		"GOPROXY=file://"+downloads, "GONOPROXY="+module, "GOSUMDB=off", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+clone+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
	), "go", "install", module+"/cmd/oc-infra@"+version)

	work := t.TempDir()
	must(t, os.CopyFS(filepath.Join(work, "cluster"), os.DirFS(root+"/examples/cluster")))
	env := []string{"HOME=" + work, "KUBECONFIG=" + filepath.Join(work, "none")}
	var first string
	for _, bin := range []string{filepath.Join(fromDeb, "usr/bin"), fromArchive, fromGo} {
		plugin := filepath.Join(bin, "oc-infra")
		plan := output(work, env, plugin, "plan", "--from", "cluster", "--instance-type", "m6i.2xlarge", "-o", "json")
		if first == "" {
			first = plan
		}
		if diff := cmp.Diff(first, plan); diff != "" || !strings.Contains(plan, "MachineSet") {
			t.Errorf("%s plans differently (-deb +this):\n%s", plugin, diff)
		}
		if printed := output(work, env, plugin, "--version"); printed != "oc-infra "+version+"\n" {
			t.Errorf("%s is %s", plugin, printed)
		}
		if bin == fromGo {
			continue
		}
		output(work, env, filepath.Join(bin, "kubectl-infra"), "version")
		for _, link := range []string{"oc_complete-infra", "kubectl_complete-infra"} {
			if offered := output(work, env, filepath.Join(bin, link), "pl"); !strings.HasPrefix(offered, "plan") {
				t.Errorf("%s in %s offers %q", link, bin, offered)
			}
		}
	}
	t.Logf("the three plans are the same %d bytes", len(first))

	checked := output(out, nil, "sha256sum", "--check", "checksums.txt")
	for _, file := range []string{archive, archive + ".sbom.json", deb, ".rpm"} {
		if !strings.Contains(checked, file+": OK") {
			t.Errorf("checksums.txt lacks %s:\n%s", file, checked)
		}
	}
	if !strings.Contains(string(got(os.ReadFile(filepath.Join(out, archive+".sbom.json")))), "pkg:golang/k8s.io/client-go@") {
		t.Error("the SBOM does not list client-go")
	}
	var krew struct {
		Spec struct {
			Version   string
			Platforms []struct{ URI, SHA256, Bin string }
		}
	}
	must(t, yaml.Unmarshal(got(os.ReadFile(filepath.Join(out, "krew/infra.yaml"))), &krew))
	platform := krew.Spec.Platforms[0]
	forKrew := filepath.Join(out, filepath.Base(platform.URI))
	if sum := fmt.Sprintf("%x", sha256.Sum256(got(os.ReadFile(forKrew)))); sum != platform.SHA256 || krew.Spec.Version != version {
		t.Errorf("the krew manifest has %+v, and its archive has the checksum %s", krew.Spec, sum)
	}
	if listing := output(out, nil, "tar", "-tvzf", forKrew); strings.Contains(listing, " -> ") || !strings.Contains(listing, " "+platform.Bin+"\n") {
		t.Errorf("krew needs %s and no link, and gets:\n%s", platform.Bin, listing)
	}
}
