package replay

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
)

// openShiftCRDs lists, by directory of the openshift/api module, the resources that affect placement.
// Serving the others would only slow the start.
var openShiftCRDs = map[string][]string{
	"config/v1": {
		"clusteroperators", "clusterversions", "dnses", "infrastructures", "ingresses", "networks", "schedulers",
	},
	"operator/v1":             {"dnses", "ingresscontrollers"},
	"imageregistry/v1":        {"configs", "imagepruners"},
	"machineconfiguration/v1": {"containerruntimeconfigs", "kubeletconfigs", "machineconfigpools", "machineconfigs"},
	"machine/v1beta1":         {"machinehealthchecks", "machines", "machinesets"},
}

var crdKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// OpenShiftCRDs reads the default feature set's CRDs from the openshift/api module. With the Machine API, it adds those of
// the cluster autoscaler operator.
func OpenShiftCRDs(ctx context.Context, machineAPI bool) ([]*Object, error) {
	root, err := moduleDir(ctx, configv1.Resource, "config/v1")
	if err != nil {
		return nil, fmt.Errorf("locating the openshift/api module: %w", err)
	}
	var files []string
	for dir, resources := range openShiftCRDs {
		if strings.HasPrefix(dir, "machine/") && !machineAPI {
			continue
		}
		for _, resource := range resources {
			file, err := defaultVariant(filepath.Join(root, dir, "zz_generated.crd-manifests"), resource)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	if machineAPI {
		operator, err := moduleDir(ctx, (*autoscalingv1beta1.MachineAutoscaler).DeepCopy, "pkg/apis/autoscaling/v1beta1")
		if err != nil {
			return nil, fmt.Errorf("locating the cluster-autoscaler-operator module: %w", err)
		}
		files = append(files,
			filepath.Join(operator, "install", "01_clusterautoscaler.crd.yaml"), filepath.Join(operator, "install", "02_machineautoscaler.crd.yaml"))
	}
	return Read(files...)
}

func defaultVariant(dir, resource string) (string, error) {
	for _, variant := range []string{"", "-Default", "-SelfManagedHA-Default"} {
		if found, _ := filepath.Glob(filepath.Join(dir, "*_"+resource+variant+".crd.yaml")); len(found) == 1 {
			return found[0], nil
		}
	}
	return "", fmt.Errorf("%s has no CRD for %s", dir, resource)
}

// moduleDir returns the directory of the version of a module that was compiled in. It derives it from the source file name
// that the binary records for one of the module's functions, whose package is in the module's directory pkg.
func moduleDir(ctx context.Context, function any, pkg string) (string, error) {
	pc := reflect.ValueOf(function).Pointer()
	file, _ := runtime.FuncForPC(pc).FileLine(pc)
	dir := strings.TrimSuffix(filepath.Dir(file), filepath.FromSlash("/"+pkg))
	if filepath.IsAbs(dir) {
		return dir, nil
	}
	// Built with -trimpath, dir is "module@version".
	out, err := exec.CommandContext(ctx, "go", "mod", "download", "-json", dir).Output()
	if err != nil {
		return "", err
	}
	var module struct{ Dir string }
	err = json.Unmarshal(out, &module)
	return module.Dir, err
}

func definedKind(crd *Object) schema.GroupKind {
	return schema.GroupKind{Group: stringField(crd, "spec", "group"), Kind: stringField(crd, "spec", "names", "kind")}
}

// needsCRD reports whether the lab should serve a kind for which it was given no CRD. It serves the kinds of add-ons. It
// does not serve the rest of OpenShift's own API, or kinds that Kubernetes has removed.
func needsCRD(kind schema.GroupKind) bool {
	leftOut := []string{"config", "operator", "machine", "machineconfiguration", "apps", "build", "image", "route", "template"}
	if prefix, ok := strings.CutSuffix(kind.Group, ".openshift.io"); ok && slices.Contains(leftOut, prefix) {
		return false
	}
	return strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io")
}

// schemalessCRD returns a CRD for the kind of o that accepts any fields.
func schemalessCRD(o *Object) *Object {
	kind := o.GroupVersionKind()
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	scope := "Namespaced"
	if o.GetNamespace() == "" {
		scope = "Cluster"
	}
	crd := newObject(crdKind.Group+"/v1", crdKind.Kind, "", resource.GroupResource().String())
	crd.Object["spec"] = map[string]any{
		"group": kind.Group,
		"scope": scope,
		"names": map[string]any{"kind": kind.Kind, "plural": resource.Resource},
		"versions": []any{map[string]any{
			"name": kind.Version, "served": true, "storage": true,
			"subresources": map[string]any{"status": map[string]any{}},
			"schema": map[string]any{"openAPIV3Schema": map[string]any{
				"type": "object", "x-kubernetes-preserve-unknown-fields": true,
			}},
		}},
	}
	return crd
}

// definitions returns the CRDs to install: those given, then the dump's own, then one for each kind still undefined.
func definitions(given, objects []*Object) []*Object {
	var crds []*Object
	defined := map[schema.GroupKind]bool{}
	add := func(crd *Object) {
		if !defined[definedKind(crd)] {
			defined[definedKind(crd)] = true
			// A conversion webhook runs in the cluster that the CRD came from, so the lab cannot call it.
			delete(mapField(crd.Object, "spec"), "conversion")
			dropDescriptions(crd.Object["spec"])
			crds = append(crds, crd)
		}
	}
	for _, crd := range lastOfEach(given) {
		add(crd)
	}
	for _, o := range objects {
		if keyOf(o).GroupKind == crdKind && needsCRD(definedKind(o)) {
			add(o)
		}
	}
	for _, o := range objects {
		if needsCRD(keyOf(o).GroupKind) {
			add(schemalessCRD(o))
		}
	}
	return crds
}

// dropDescriptions removes the descriptions from a schema. They are most of a CRD's size and slow down its installation.
func dropDescriptions(value any) {
	switch value := value.(type) {
	case map[string]any:
		if _, ok := value["description"].(string); ok {
			delete(value, "description")
		}
		for _, child := range value {
			dropDescriptions(child)
		}
	case []any:
		for _, child := range value {
			dropDescriptions(child)
		}
	}
}
