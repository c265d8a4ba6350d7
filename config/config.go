// Package config holds the manifests that install the operator.
package config

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

//go:embed console crd default manager prometheus rbac
var files embed.FS

// Install returns the objects that `oc apply -k config/default` applies, in the same order. If image is not "", it replaces the
// operator's container image.
func Install(image string) ([]*unstructured.Unstructured, error) { return build("default", image) }

// Console returns the objects that `oc apply -k config/console` applies.
func Console() ([]*unstructured.Unstructured, error) { return build("console", "") }

func build(dir, image string) ([]*unstructured.Unstructured, error) {
	disk, err := inMemory()
	if err != nil {
		return nil, err
	}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionLegacy
	built, err := krusty.MakeKustomizer(options).Run(disk, dir)
	if err != nil {
		return nil, fmt.Errorf("building the install manifests: %w", err)
	}
	var objects []*unstructured.Unstructured
	for _, resource := range built.Resources() {
		if image != "" && resource.GetKind() == "Deployment" {
			container := yaml.Lookup("spec", "template", "spec", "containers", "[name=operator]")
			if err := resource.PipeE(container, yaml.SetField("image", yaml.NewStringRNode(image))); err != nil {
				return nil, err
			}
		}
		// The round trip through JSON gives numbers the types that Unstructured expects.
		object := &unstructured.Unstructured{}
		if data, err := resource.MarshalJSON(); err != nil {
			return nil, err
		} else if err := json.Unmarshal(data, object); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// inMemory copies the embedded files to a file system that kustomize can read.
func inMemory() (filesys.FileSystem, error) {
	disk := filesys.MakeFsInMemory()
	return disk, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := files.ReadFile(path)
		if err != nil {
			return err
		}
		return disk.WriteFile(path, data)
	})
}
