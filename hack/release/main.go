// Command release builds the operator's image, its OLM bundle and a catalog with that bundle, and pushes them. It needs no
// container daemon, and the same input always gives the same digests. Run it from the repository's root:
//
//	release -version v1.2.3 [-image REFERENCE [-push]] BINARY...
//
// Each BINARY is a static Linux build of oc-infra for one architecture. Without -image, only the operator's image is written.
// The files go to dist/.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// packageName names the program, and the package in a catalog.
const packageName = "oc-infra"

type options struct {
	version, image, catalogBase, downloadURL, out string
	push                                          bool
	binaries                                      []string
	// source is the root of the Git repository.
	source   fs.FS
	keychain authn.Keychain
}

func main() {
	o := options{out: "dist", source: os.DirFS("."), keychain: authn.DefaultKeychain}
	flag.StringVar(&o.version, "version", "", "the release, such as v1.2.3")
	flag.StringVar(&o.image, "image", "", "the operator's image as `REGISTRY/REPOSITORY[:TAG]`; the tag is the version by default")
	flag.BoolVar(&o.push, "push", false, "push the image, and the bundle and catalog as REPOSITORY-bundle and REPOSITORY-catalog")
	flag.StringVar(&o.catalogBase, "catalog-base", "", "build the catalog on this `image` of opm instead of on an empty image")
	flag.StringVar(&o.downloadURL, "download-url", "", "add a link to the plugin at this `URL` to the bundle")
	flag.Parse()
	o.binaries = flag.Args()
	if err := run(context.Background(), o, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

// artifact is an image or an index, with the tag to push it to.
type artifact struct {
	tag     name.Tag
	content interface {
		remote.Taggable
		Digest() (v1.Hash, error)
	}
}

// digestReference returns the reference by digest. By default, a disconnected cluster pulls only such references from
// its mirror.
func (a artifact) digestReference() (string, error) {
	digest, err := a.content.Digest()
	return a.tag.Digest(digest.String()).String(), err
}

func run(ctx context.Context, o options, log io.Writer) error {
	version, err := semver.Parse(strings.TrimPrefix(o.version, "v"))
	switch {
	// Build metadata is refused, because an image tag cannot contain its "+".
	case err != nil || !strings.HasPrefix(o.version, "v") || len(version.Build) > 0:
		return fmt.Errorf("the version must have a form such as v1.2.3 or v1.2.3-rc.1, not %q", o.version)
	case o.push && o.image == "":
		return errors.New("-push needs -image")
	}
	index, err := operatorImage(o.source, o.version, o.binaries)
	if err != nil {
		return err
	}
	archive := filepath.Join(o.out, packageName+"-image.tar")
	if err := writeArchive(archive, index, o.version); err != nil {
		return err
	}
	fmt.Fprintln(log, "wrote", archive)
	if o.image == "" {
		return nil
	}

	// Without a registry, the library would push to Docker Hub.
	tag, err := name.NewTag(o.image, name.WithDefaultRegistry(""), name.WithDefaultTag(o.version))
	if err != nil || tag.RegistryStr() == "" {
		return fmt.Errorf("the image must have a form such as registry.example.com/tools/oc-infra:v1, not %q", o.image)
	}
	registry := []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(o.keychain)}
	artifacts, directories, err := o.packageForOLM(artifact{tag: tag, content: index}, version, registry)
	if err != nil {
		return err
	}
	for dir, content := range directories {
		if err := content.replace(filepath.Join(o.out, dir)); err != nil {
			return err
		}
	}
	// The catalog refers to the bundle, and the bundle to the operator. Each is pushed after the image that it refers to.
	for _, a := range artifacts {
		verb := "built"
		if o.push {
			if err := remote.Push(a.tag, a.content, registry...); err != nil {
				return fmt.Errorf("pushing %s: %w", a.tag.Name(), err)
			}
			verb = "pushed"
		}
		reference, err := a.digestReference()
		if err != nil {
			return err
		}
		fmt.Fprintf(log, "%s %s as %s\n", verb, reference, a.tag.TagStr())
	}
	return nil
}

// packageForOLM builds the bundle and the catalog. It returns the three images in the order in which to push them, and
// the files to write to the output directory, by subdirectory.
func (o options) packageForOLM(operator artifact, version semver.Version, registry []remote.Option) ([]artifact, map[string]files, error) {
	tagWithSuffix := func(suffix string) name.Tag {
		return operator.tag.Repo(operator.tag.RepositoryStr() + suffix).Tag(operator.tag.TagStr())
	}
	platforms, err := platformsOf(operator.content.(v1.ImageIndex))
	if err != nil {
		return nil, nil, err
	}
	operatorRef, err := operator.digestReference()
	if err != nil {
		return nil, nil, err
	}
	b, err := newBundle(o.source, bundleInput{version: version, image: operatorRef, downloadURL: o.downloadURL, platforms: platforms})
	if err != nil {
		return nil, nil, err
	}
	bundleImage, err := b.image()
	if err != nil {
		return nil, nil, err
	}
	bundleArtifact := artifact{tag: tagWithSuffix("-bundle"), content: bundleImage}
	bundleRef, err := bundleArtifact.digestReference()
	if err != nil {
		return nil, nil, err
	}
	configs, err := catalogFiles(b, bundleRef)
	if err != nil {
		return nil, nil, err
	}
	catalogIndex, err := catalogImage(configs, platforms, o.catalogBase, registry)
	if err != nil {
		return nil, nil, err
	}
	catalog := artifact{tag: tagWithSuffix("-catalog"), content: catalogIndex}
	catalogRef, err := catalog.digestReference()
	if err != nil {
		return nil, nil, err
	}
	source, err := catalogSource(catalogRef, o.catalogBase != "")
	return []artifact{operator, bundleArtifact, catalog}, map[string]files{"bundle": b.files, "catalog": configs, "olm": source}, err
}
