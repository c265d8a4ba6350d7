package main

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/operator-framework/api/pkg/manifests"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"sigs.k8s.io/yaml"
)

const root = "../.."

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64, "ppc64le": elf.EM_PPC64, "s390x": elf.EM_S390}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// got returns the value of a call that must not fail.
func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// standIn writes the least that passes for a program, so that no test has to cross-compile.
func standIn(t *testing.T, machine elf.Machine, segment elf.ProgType) string {
	h := elf.Header64{Machine: uint16(machine), Version: 1, Phoff: 64, Phentsize: 56, Phnum: 1}
	copy(h.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	var data bytes.Buffer
	must(t, binary.Write(&data, binary.LittleEndian, h))
	must(t, binary.Write(&data, binary.LittleEndian, elf.Prog64{Type: uint32(segment)}))
	path := filepath.Join(t.TempDir(), "program")
	must(t, os.WriteFile(path, data.Bytes(), 0o600))
	return path
}

// testOptions has stand-ins for the four architectures, a registry on loopback, and no credentials.
func testOptions(t *testing.T) options {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	o := options{
		version: "v1.2.3", image: server.Listener.Addr().String() + "/tools/oc-infra", out: t.TempDir(),
		source: os.DirFS(root), keychain: authn.NewMultiKeychain(),
	}
	for _, machine := range machines {
		o.binaries = append(o.binaries, standIn(t, machine, elf.PT_LOAD))
	}
	return o
}

func untar(t *testing.T, archive io.Reader) (dir string) {
	dir = t.TempDir()
	for r := tar.NewReader(archive); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return dir
		}
		must(t, err)
		if path := filepath.Join(dir, header.Name); header.Typeflag == tar.TypeReg {
			must(t, os.MkdirAll(filepath.Dir(path), 0o750))
			must(t, os.WriteFile(path, got(io.ReadAll(r)), header.FileInfo().Mode()))
		}
	}
}

// pull returns an image's configuration, and a directory with its files.
func pull(t *testing.T, reference, arch string) (v1.Config, string) {
	t.Helper()
	image, err := remote.Image(got(name.ParseReference(reference, name.StrictValidation)), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
	must(t, err)
	content := mutate.Extract(image)
	defer content.Close()
	return got(image.ConfigFile()).Config, untar(t, content)
}

// TestFromCatalogToBinary follows the references as a cluster does: from the CatalogSource to the catalog, the bundle and the
// operator's image. Then it runs the binary of that image.
func TestFromCatalogToBinary(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("builds and runs a Linux program")
	}
	o := testOptions(t)
	o.push, o.binaries = true, []string{filepath.Join(t.TempDir(), "built")}
	build := exec.Command("go", "build", "-ldflags=-s", "-o", o.binaries[0], "./cmd/oc-infra")
	build.Dir, build.Env, build.Stderr = root, append(os.Environ(), "CGO_ENABLED=0"), t.Output()
	must(t, build.Run())
	for arch, machine := range machines {
		if arch != runtime.GOARCH {
			o.binaries = append(o.binaries, standIn(t, machine, elf.PT_LOAD))
		}
	}
	must(t, run(t.Context(), o, t.Output()))

	var source olm.CatalogSource
	must(t, yaml.UnmarshalStrict(got(os.ReadFile(filepath.Join(o.out, "olm/catalogsource.yaml"))), &source))
	config, dir := pull(t, source.Spec.Image, "s390x")
	if want := source.Spec.GrpcPodConfig.ExtractContent.CatalogDir; config.Labels[configsLabel] != want {
		t.Errorf("the catalog has the labels %v, and OLM will look in %s", config.Labels, want)
	}
	type document struct {
		Schema, Name, DefaultChannel, Image string
		Entries                             []struct{ Name, SkipRange string }
		RelatedImages                       []olm.RelatedImage
	}
	catalog := map[string]document{}
	text := got(os.ReadFile(filepath.Join(dir, config.Labels[configsLabel], "oc-infra/catalog.json")))
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		var d document
		must(t, decoder.Decode(&d))
		catalog[d.Schema+" "+d.Name] = d
	}
	head := catalog["olm.channel "+catalog["olm.package oc-infra"].DefaultChannel].Entries[0]
	entry := catalog["olm.bundle "+head.Name]

	config, dir = pull(t, entry.Image, "amd64")
	var annotations struct{ Annotations map[string]string }
	must(t, yaml.Unmarshal(got(os.ReadFile(filepath.Join(dir, "metadata/annotations.yaml"))), &annotations))
	csv := got(manifests.GetBundleFromDir(dir)).CSV
	if csv.Name != head.Name || head.SkipRange != "<1.2.3" || !cmp.Equal(config.Labels, annotations.Annotations) {
		t.Errorf("the channel has %+v, and the bundle has %s with the labels %v", head, csv.Name, config.Labels)
	}
	container := csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Spec.Template.Spec.Containers[0]
	for _, image := range []string{entry.Image, container.Image} {
		if !strings.Contains(image, "@sha256:") || !slices.ContainsFunc(entry.RelatedImages, func(r olm.RelatedImage) bool { return r.Image == image }) {
			t.Errorf("a mirror would not serve %s; it copies %v", image, entry.RelatedImages)
		}
	}

	for arch := range machines {
		config, dir = pull(t, container.Image, arch)
		program := filepath.Join(dir, config.Entrypoint[0])
		if built := got(architecture(got(os.ReadFile(program)))); built != arch || csv.Labels["operatorframework.io/arch."+arch] != "supported" {
			t.Errorf("the image for %s has a binary for %s, and the CSV has the labels %v", arch, built, csv.Labels)
		}
		if arch == runtime.GOARCH {
			cmd := exec.Command(program, append(container.Args, "--help")...)
			cmd.Env = []string{}
			if help, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(help), "Watch the InfraLayout") {
				t.Errorf("got %v and:\n%s", err, help)
			}
		}
	}
}

func TestArchiveIsWhatIsPushed(t *testing.T) {
	o := testOptions(t)
	must(t, run(t.Context(), o, io.Discard))
	tag := got(name.NewTag(o.image + ":" + o.version))
	if _, err := remote.Head(tag); err == nil {
		t.Error("the image was pushed without -push")
	}
	path := filepath.Join(o.out, "oc-infra-image.tar")
	first := got(os.ReadFile(path))
	slices.Reverse(o.binaries)
	o.push = true
	must(t, run(t.Context(), o, io.Discard))
	if !bytes.Equal(first, got(os.ReadFile(path))) {
		t.Error("the archive depends on more than the binaries")
	}
	archived := got(got(layout.ImageIndexFromPath(untar(t, bytes.NewReader(first)))).IndexManifest()).Manifests
	pushed := got(remote.Index(tag))
	must(t, validate.Index(pushed))
	if len(archived) != 1 || archived[0].Digest != got(pushed.Digest()) {
		t.Errorf("the archive has %+v, and the registry %s", archived, got(pushed.Digest()))
	}
}

func TestCatalogOnABase(t *testing.T) {
	o := testOptions(t)
	bases := map[string]v1.Image{}
	for arch := range machines {
		image := got(random.Image(16, 1))
		file := got(image.ConfigFile())
		file.OS, file.Architecture, file.Config.User = "linux", arch, "1001"
		bases[arch] = got(mutate.ConfigFile(image, file))
	}
	o.push, o.catalogBase = true, o.image+"-opm:v1"
	must(t, remote.Push(got(name.NewTag(o.catalogBase)), indexOf(bases)))
	must(t, run(t.Context(), o, io.Discard))

	var source olm.CatalogSource
	must(t, yaml.UnmarshalStrict(got(os.ReadFile(filepath.Join(o.out, "olm/catalogsource.yaml"))), &source))
	config, dir := pull(t, source.Spec.Image, "ppc64le")
	got(os.Stat(filepath.Join(dir, config.Cmd[1], "oc-infra/catalog.json")))
	if config.User != "1001" || config.Entrypoint[0] != "/bin/opm" || source.Spec.GrpcPodConfig != nil {
		t.Errorf("got %+v and %+v", config, source.Spec)
	}
	layers := got(got(remote.Image(got(name.ParseReference(source.Spec.Image)))).Manifest()).Layers
	if len(layers) != 2 || layers[1].MediaType != types.DockerLayer {
		t.Errorf("got the layers %+v, want one more of the base's type", layers)
	}

	must(t, remote.Push(got(name.NewTag(o.catalogBase)), bases["amd64"]))
	if err := run(t.Context(), o, io.Discard); err == nil || !strings.Contains(err.Error(), "is only for amd64") {
		t.Errorf("with a base for one architecture, got %v", err)
	}
}

func TestBadInput(t *testing.T) {
	for want, edit := range map[string]func(*options){
		"GOOS=linux":                   func(o *options) { o.binaries = []string{root + "/LICENSE"} },
		"CGO_ENABLED=0":                func(o *options) { o.binaries = []string{standIn(t, elf.EM_X86_64, elf.PT_INTERP)} },
		"does not run on":              func(o *options) { o.binaries = []string{standIn(t, elf.EM_MIPS, elf.PT_LOAD)} },
		"second binary":                func(o *options) { o.binaries = append(o.binaries, o.binaries[0]) },
		"for each architecture":        func(o *options) { o.binaries = nil },
		"the version must have a form": func(o *options) { o.version = "latest" },
		"the image must have a form":   func(o *options) { o.image = "tools/oc-infra" },
		"-push needs -image":           func(o *options) { o.image, o.push = "", true },
		"must start with https:":       func(o *options) { o.downloadURL = "http://example.com" },
	} {
		o := testOptions(t)
		edit(&o)
		if err := run(t.Context(), o, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
