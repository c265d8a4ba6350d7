// Package install installs the operator without OLM, and uninstalls it. It changes no node and no component, and deletes only
// the objects whose ownership label and annotation show that oc-infra created them.
package install

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode"

	consolev1 "github.com/openshift/api/console/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/config"
	"github.com/infranodes/oc-infra/internal/pool"
)

// Object is a Kubernetes object of any kind.
type Object = unstructured.Unstructured

// Namespace is where the operator runs.
const Namespace = "oc-infra"

// The kinds that need special handling during an installation or a removal.
const (
	kindNamespace  = "Namespace"
	kindCRD        = "CustomResourceDefinition"
	kindDeployment = "Deployment"
)

// Manifests returns the objects to install, in order, each marked as oc-infra's. Without a downloadURL, the console gets no
// link to the plugin.
func Manifests(image, downloadURL string) ([]*Object, error) {
	if strings.ContainsFunc(image, unicode.IsSpace) || strings.Contains(image, "://") {
		return nil, errors.New("the image must be a reference such as registry.example.com/tools/oc-infra:v1, without a scheme or spaces")
	}
	operator, err := config.Install(image)
	if err != nil {
		return nil, err
	}
	console, err := config.Console()
	if err != nil {
		return nil, err
	}
	objects := slices.Concat(operator, console)
	if downloadURL != "" {
		link, err := DownloadLink(downloadURL)
		if err != nil {
			return nil, err
		}
		objects = append(objects, link)
	}
	for _, o := range objects {
		o.SetLabels(labels.Merge(o.GetLabels(), labels.Set{v1alpha1.CreatedLabel: "true"}))
		o.SetAnnotations(labels.Merge(o.GetAnnotations(), labels.Set{v1alpha1.BindingAnnotation: pool.WrittenOnHash(o)}))
	}
	return objects, nil
}

// DownloadLink returns the object that lists the plugin on the console's page of command line tools.
func DownloadLink(address string) (*Object, error) {
	// Every user of the console can read the link, so it must not hold a password.
	if u, err := url.Parse(address); err != nil || !strings.HasPrefix(address, "https://") || u.Host == "" || u.User != nil {
		return nil, errors.New("the download URL must start with https://, and must have no user or password")
	}
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&consolev1.ConsoleCLIDownloadSpec{
		DisplayName: "oc-infra - Infrastructure nodes",
		Description: "With this plugin on your PATH, `oc infra` moves OpenShift's own components to infrastructure nodes and audits the result.",
		Links:       []consolev1.CLIDownloadLink{{Text: "Download oc-infra", Href: address}},
	})
	link := emptyDownloadLink()
	link.Object["spec"] = spec
	return link, err
}

func emptyDownloadLink() *Object {
	link := &Object{}
	link.SetGroupVersionKind(consolev1.GroupVersion.WithKind("ConsoleCLIDownload"))
	link.SetName("oc-infra")
	return link
}

// isOurs reports whether an object was installed by this package, or from the manifests that it printed.
func isOurs(o *Object) bool {
	return pool.IsCreated(o) && o.GetAnnotations()[v1alpha1.BindingAnnotation] == pool.WrittenOnHash(o)
}

// isOptional reports whether the operator works without an object. A cluster may lack the console or monitoring.
func isOptional(o *Object) bool {
	group := o.GroupVersionKind().Group
	inOtherNamespace := o.GetNamespace() != "" && o.GetNamespace() != Namespace
	return group == consolev1.GroupName || group == "monitoring.coreos.com" || inOtherNamespace
}

// List returns the objects as a document that `oc apply -f` accepts.
func List(objects []*Object) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(metav1.Unversioned.WithKind("List"))
	for _, o := range objects {
		list.Items = append(list.Items, *withoutServerFields(o))
	}
	return list
}

// withoutServerFields returns a copy of an object without its status and the metadata that the API server sets.
func withoutServerFields(o *Object) *Object {
	stripped := o.DeepCopy()
	for _, field := range []string{"managedFields", "resourceVersion", "uid", "generation", "creationTimestamp"} {
		unstructured.RemoveNestedField(stripped.Object, "metadata", field)
	}
	delete(stripped.Object, "status")
	return stripped
}
