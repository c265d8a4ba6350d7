package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const (
	configsDir   = "configs"
	configsLabel = "operators.operatorframework.io.index.configs.v1"
)

type fields = map[string]any

// catalogFiles returns a file-based catalog with one bundle. The keys are those of the packages alpha/declcfg and
// alpha/property of operator-framework/operator-registry.
func catalogFiles(b *bundle, bundleImage string) (files, error) {
	csv := b.csv
	spec := b.csv.Spec
	crd := b.csv.Spec.CustomResourceDefinitions.Owned[0]
	_, group, _ := strings.Cut(crd.Name, ".")
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	for _, document := range []fields{
		{
			"schema": "olm.package", "name": packageName, "defaultChannel": channel,
			"icon": fields{"base64data": b.icon, "mediatype": spec.Icon[0].MediaType},
		},
		{
			"schema": "olm.channel", "package": packageName, "name": channel,
			"entries": []fields{{"name": csv.Name, "skipRange": csv.Annotations[olm.SkipRangeAnnotationKey]}},
		},
		{
			"schema": "olm.bundle", "package": packageName, "name": csv.Name, "image": bundleImage,
			// Mirroring tools copy the related images, so the list includes the bundle's image.
			"relatedImages": append([]olm.RelatedImage{{Name: "bundle", Image: bundleImage}}, spec.RelatedImages...),
			"properties": []fields{
				{"type": "olm.package", "value": fields{"packageName": packageName, "version": spec.Version.String()}},
				{"type": "olm.gvk", "value": fields{"group": group, "version": crd.Version, "kind": crd.Kind}},
				// OperatorHub shows this without pulling the bundle.
				{"type": "olm.csv.metadata", "value": fields{
					"annotations": csv.Annotations, "labels": csv.Labels, "crdDescriptions": spec.CustomResourceDefinitions,
					"description": spec.Description, "displayName": spec.DisplayName, "installModes": spec.InstallModes,
					"keywords": spec.Keywords, "links": spec.Links, "maturity": spec.Maturity,
					"minKubeVersion": spec.MinKubeVersion, "provider": spec.Provider,
				}},
			},
		},
	} {
		if err := encoder.Encode(document); err != nil {
			return nil, err
		}
	}
	configs := files{}
	configs.add(packageName+"/catalog.json", 0o644, text.Bytes())
	return configs, nil
}

// catalogImage returns an index with an image for each platform, because OLM may run the catalog's pod on any node. base
// is an image of opm, the catalog server. If base is empty, the images hold only the files, and OLM serves them with its own opm.
func catalogImage(configs files, platforms []v1.Platform, base string, registry []remote.Option) (v1.ImageIndex, error) {
	images := map[string]v1.Image{}
	for _, platform := range platforms {
		var err error
		arch := platform.Architecture
		if base == "" {
			images[arch], err = scratchImage(arch, configs, configsDir+"/", v1.Config{Labels: labels.Set{configsLabel: "/" + configsDir}})
		} else {
			images[arch], err = servingImage(configs, platform, base, registry)
		}
		if err != nil {
			return nil, fmt.Errorf("the catalog for %s: %w", platform, err)
		}
	}
	return indexOf(images), nil
}

// servingImage adds the files to an image of opm, as the Dockerfile of `opm generate dockerfile` does.
func servingImage(configs files, platform v1.Platform, base string, registry []remote.Option) (v1.Image, error) {
	ref, err := name.ParseReference(base, name.StrictValidation)
	if err != nil {
		return nil, err
	}
	image, err := remote.Image(ref, append([]remote.Option{remote.WithPlatform(platform)}, registry...)...)
	if err != nil {
		return nil, err
	}
	file, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	if file.Architecture != platform.Architecture {
		return nil, fmt.Errorf("%s is only for %s", base, file.Architecture)
	}
	// A manifest must not mix Docker's media types with OCI's.
	manifestType, err := image.MediaType()
	if err != nil {
		return nil, err
	}
	layerType := types.OCILayer
	if manifestType == types.DockerManifestSchema2 {
		layerType = types.DockerLayer
	}
	layer, err := configs.layer(configsDir+"/", layerType)
	if err != nil {
		return nil, err
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return nil, err
	}
	config := file.Config
	config.Entrypoint = []string{"/bin/opm"}
	config.Cmd = []string{"serve", "/" + configsDir}
	config.Labels = labels.Merge(config.Labels, labels.Set{configsLabel: "/" + configsDir})
	return mutate.Config(image, config)
}

// catalogSource returns the manifest that adds the catalog to a cluster's OperatorHub. hasOPM says whether the image can
// serve the catalog itself.
func catalogSource(image string, hasOPM bool) (files, error) {
	source := &olm.CatalogSource{
		TypeMeta:   metav1.TypeMeta{APIVersion: olm.SchemeGroupVersion.String(), Kind: olm.CatalogSourceKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-marketplace", Name: packageName},
		Spec:       olm.CatalogSourceSpec{SourceType: olm.SourceTypeGrpc, Image: image, DisplayName: packageName},
	}
	if !hasOPM {
		source.Spec.GrpcPodConfig = &olm.GrpcPodConfig{ExtractContent: &olm.ExtractContentConfig{CatalogDir: "/" + configsDir}}
	}
	manifests := files{}
	return manifests, manifests.addObject("catalogsource.yaml", source)
}
