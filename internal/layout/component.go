package layout

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

// ComponentPath returns the path of a component's entry, for the errors of an ExtraValidation.
func ComponentPath(name string) *field.Path {
	return field.NewPath("spec", "components").Key(quoteIfNeeded(name))
}

// FieldKeys splits a selectorPath or tolerationsPath, which may start with a dot as in JSONPath.
func FieldKeys(path string) []string { return strings.Split(strings.TrimPrefix(path, "."), ".") }

// componentPool validates the name of a component's pool. The pools must have been validated first.
func (v *validator) componentPool(path *field.Path, name string, pools []v1alpha1.Pool) {
	known := slices.Sorted(maps.Keys(v.pools))
	if len(known) == 0 {
		known = []string{defaultPool}
	}
	oneOf(v, path, name, known...)
	if slices.ContainsFunc(pools, func(p v1alpha1.Pool) bool {
		return cmp.Or(p.Name, defaultPool) == name && p.Purpose == v1alpha1.PurposeStorage
	}) {
		v.invalid(path, name, "that is a Storage pool; name an Infra pool")
	}
}

// customComponent validates the fields that describe a component which is not in the built-in catalog.
func (v *validator) customComponent(name string, c v1alpha1.Component) {
	path := ComponentPath(name)
	if c.Object == nil {
		if c.SelectorPath != "" || c.TolerationsPath != "" || len(c.Workloads) > 0 {
			v.add(field.Required(path.Child("object"), "a component with selectorPath, tolerationsPath or workloads must name its object"))
		}
		return
	}
	v.required(path, name, content.IsDNS1123Label)
	v.object(path.Child("object"), *c.Object)

	v.required(path.Child("tolerationsPath"), c.TolerationsPath, isFieldPath)
	if c.SelectorPath != "" {
		v.required(path.Child("selectorPath"), c.SelectorPath, isFieldPath)
		if pathsOverlap(strings.TrimPrefix(c.SelectorPath, "."), strings.TrimPrefix(c.TolerationsPath, ".")) {
			v.invalid(path.Child("selectorPath"), c.SelectorPath, "it overlaps tolerationsPath; give the full path of each field")
		}
	}
	for i, w := range c.Workloads {
		workloadPath := path.Child("workloads").Index(i)
		if w.Kind == "" {
			v.add(field.Required(workloadPath.Child("kind"), ""))
		}
		oneOf(v, workloadPath.Child("kind"), w.Kind,
			cluster.Deployments.Kind, cluster.StatefulSets.Kind, cluster.DaemonSets.Kind, cluster.CronJobs.Kind)
		v.required(workloadPath.Child("namespace"), cmp.Or(w.Namespace, c.Object.Namespace), content.IsDNS1123Label)
		v.required(workloadPath.Child("name"), w.Name, content.IsDNS1123Subdomain)
	}
}

func (v *validator) object(path *field.Path, o v1alpha1.ObjectReference) {
	v.required(path.Child("apiVersion"), o.APIVersion, matching(apiVersionPattern, "must be GROUP/VERSION, such as example.com/v1"))
	v.required(path.Child("kind"), o.Kind, matching(kindPattern, "must be a kind as the object spells it, such as Deployment"))
	switch inCoreGroup := !strings.Contains(o.APIVersion, "/"); {
	case inCoreGroup && strings.EqualFold(o.Kind, "Secret"):
		v.add(field.Forbidden(path.Child("kind"), "oc-infra never reads a Secret"))
	case inCoreGroup && (o.Kind == cluster.Nodes.Kind || o.Kind == cluster.Pods.Kind):
		v.add(field.Forbidden(path.Child("kind"), "a "+o.Kind+" cannot be moved; name a workload, or the resource that configures one"))
	}
	v.optional(path.Child("namespace"), o.Namespace, content.IsDNS1123Label)
	v.required(path.Child("name"), o.Name, content.IsDNS1123Subdomain)
}

var (
	apiVersionPattern = regexp.MustCompile(`^([a-z0-9][a-z0-9.-]*/)?v[0-9][a-z0-9]*$`)
	kindPattern       = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
	fieldPattern      = regexp.MustCompile(`^\.?[A-Za-z_][\w-]*(\.[A-Za-z_][\w-]*)*$`)
)

// matching returns a check that fails with a message unless the value matches a pattern.
func matching(pattern *regexp.Regexp, message string) func(string) []string {
	return func(value string) []string {
		if pattern.MatchString(value) {
			return nil
		}
		return []string{message}
	}
}

func isFieldPath(path string) []string {
	switch {
	case !fieldPattern.MatchString(path):
		return []string{"must be field names joined by dots, such as spec.pod.tolerations; it cannot lead through a list"}
	case path == "spec" || slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, FieldKeys(path)[0]):
		return []string{"must name a field of the object's settings, such as spec.tolerations"}
	}
	return nil
}

// maxRouterReplicas is the same limit as in the CRD.
const maxRouterReplicas = 1000

func (v *validator) routerReplicas(name string, replicas *intstr.IntOrString) {
	if replicas == nil {
		return
	}
	const message = "must be a number from 1 to 1000 without quotes, or " + v1alpha1.PerNode
	path := ComponentPath(name).Child("replicas")
	switch component, _, _ := strings.Cut(name, "/"); {
	case component != "router":
		v.invalid(path, replicas.String(), "applies only to routers")
	case replicas.Type == intstr.String && replicas.StrVal != v1alpha1.PerNode:
		v.invalid(path, replicas.StrVal, message)
	case replicas.Type == intstr.Int && (replicas.IntVal < 1 || replicas.IntVal > maxRouterReplicas):
		v.invalid(path, replicas.IntVal, message)
	}
}

func (v *validator) volumes(name string, policy v1alpha1.VolumePolicy) {
	path := ComponentPath(name).Child("volumes")
	if component, _, _ := strings.Cut(name, "/"); policy != "" && component != "monitoring" {
		v.invalid(path, policy, "applies only to monitoring")
		return
	}
	oneOf(v, path, policy, v1alpha1.VolumesBlock, v1alpha1.VolumesStay, v1alpha1.VolumesRecreate)
}
