package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/argoproj/gitops-engine/pkg/utils/kube"
	"github.com/itchyny/gojq"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// application holds the manifests of a rendered directory and the Argo CD settings that apply to them.
type application struct {
	targets []*unstructured.Unstructured

	// Spec has the fields of both the Application and the ArgoCD object.
	Spec struct {
		IgnoreDifferences []struct {
			Group, Kind, Namespace, Name string
			JQPathExpressions            []string
		}
		SyncPolicy  struct{ SyncOptions []string }
		ExtraConfig map[string]string
	}
}

// readApplication reads the Argo CD settings in dir, and builds its manifests with Kustomize.
func readApplication(dir string) (*application, error) {
	app := &application{}
	for _, name := range []string{"application.yaml", "instance.yaml"} {
		text, err := os.ReadFile(filepath.Join(dir, "argocd", name))
		if err != nil {
			return nil, err
		}
		if err := yaml.UnmarshalStrict(text, app); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return nil, err
	}
	text, err := built.AsYaml()
	if err != nil {
		return nil, err
	}
	app.targets, err = kube.SplitYAML(text)
	for _, o := range app.targets {
		// Argo CD marks each object with the name of its Application, which is "infra" here.
		id := fmt.Sprintf("infra:%s/%s:%s/%s", o.GroupVersionKind().Group, o.GetKind(), o.GetNamespace(), o.GetName())
		o.SetAnnotations(labels.Merge(o.GetAnnotations(), labels.Set{"argocd.argoproj.io/tracking-id": id}))
	}
	return app, err
}

func (a *application) hasOption(option string) bool {
	return slices.Contains(a.Spec.SyncPolicy.SyncOptions, option)
}

// Normalize removes the ignored fields from an object before the engine compares it.
func (a *application) Normalize(o *unstructured.Unstructured) error {
	var errs []error
	for _, rule := range a.Spec.IgnoreDifferences {
		if kube.NewResourceKey(rule.Group, rule.Kind, rule.Namespace, rule.Name) != kube.GetResourceKey(o) {
			continue
		}
		for _, path := range rule.JQPathExpressions {
			errs = append(errs, deletePath(o, path))
		}
	}
	return errors.Join(errs...)
}

func deletePath(o *unstructured.Unstructured, path string) error {
	query, err := gojq.Parse("del(" + path + ")")
	if err != nil {
		return err
	}
	result, _ := query.Run(o.Object).Next()
	if err, failed := result.(error); failed {
		return err
	}
	text, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return o.UnmarshalJSON(text)
}
