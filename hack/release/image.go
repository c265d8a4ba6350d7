package main

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// operatorImage returns an index with an image for each binary. An image holds the binary and the licence, and nothing else.
func operatorImage(source fs.FS, version string, binaries []string) (v1.ImageIndex, error) {
	if len(binaries) == 0 {
		return nil, errors.New("name a Linux build of oc-infra for each architecture")
	}
	license, err := fs.ReadFile(source, "LICENSE")
	if err != nil {
		return nil, err
	}
	images := map[string]v1.Image{}
	for _, path := range binaries {
		program, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		arch, err := architecture(program)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if images[arch] != nil {
			return nil, fmt.Errorf("%s is the second binary for %s", path, arch)
		}
		content := files{}
		content.add(packageName, 0o755, program)
		content.add("licenses/LICENSE", 0o644, license)
		images[arch], err = scratchImage(arch, content, "", v1.Config{
			// The user is a number, because runAsNonRoot cannot check a name.
			User: "65532:65532", Entrypoint: []string{"/" + packageName}, Cmd: []string{"operator"},
			Labels: map[string]string{
				"org.opencontainers.image.title":    packageName,
				"org.opencontainers.image.version":  version,
				"org.opencontainers.image.licenses": "Apache-2.0",
				"org.opencontainers.image.source":   "https://github.com/infranodes/oc-infra",
			},
		})
		if err != nil {
			return nil, err
		}
	}
	return indexOf(images), nil
}

// scratchImage returns a Linux image whose only layer has the files under dir.
func scratchImage(arch string, content files, dir string, config v1.Config) (v1.Image, error) {
	layer, err := content.layer(dir, types.OCILayer)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(base, &v1.ConfigFile{OS: "linux", Architecture: arch, Config: config, RootFS: v1.RootFS{Type: "layers"}})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// indexOf returns an index of Linux images. The keys of images are architectures.
func indexOf(images map[string]v1.Image) v1.ImageIndex {
	var entries []mutate.IndexAddendum
	for _, arch := range slices.Sorted(maps.Keys(images)) {
		platform := &v1.Platform{OS: "linux", Architecture: arch}
		entries = append(entries, mutate.IndexAddendum{Add: images[arch], Descriptor: v1.Descriptor{Platform: platform}})
	}
	return mutate.AppendManifests(empty.Index, entries...)
}

func platformsOf(index v1.ImageIndex) (platforms []v1.Platform, err error) {
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	for _, image := range manifest.Manifests {
		platforms = append(platforms, *image.Platform)
	}
	return platforms, nil
}

// writeArchive writes the index as an OCI archive, which can be carried into a disconnected network.
func writeArchive(path string, index v1.ImageIndex, tag string) error {
	dir, err := os.MkdirTemp("", "oc-infra-image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	tree, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	if err := tree.AppendIndex(index, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": tag})); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(writeTar(out, os.DirFS(dir)), out.Close())
}

// architecture returns the CPU architecture of a Linux program. It fails if the program is not statically linked.
func architecture(program []byte) (string, error) {
	f, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		return "", fmt.Errorf("not a Linux program; build it with GOOS=linux: %w", err)
	}
	if slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return "", errors.New("it needs shared libraries, and the image has none; build it with CGO_ENABLED=0")
	}
	switch {
	case f.Machine == elf.EM_X86_64:
		return "amd64", nil
	case f.Machine == elf.EM_AARCH64:
		return "arm64", nil
	case f.Machine == elf.EM_PPC64 && f.ByteOrder == binary.LittleEndian:
		return "ppc64le", nil
	case f.Machine == elf.EM_S390:
		return "s390x", nil
	}
	return "", fmt.Errorf("OpenShift does not run on %s", f.Machine)
}
