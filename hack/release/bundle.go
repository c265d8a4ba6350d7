package main

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/config"
	"github.com/infranodes/oc-infra/internal/install"
	"github.com/infranodes/oc-infra/internal/lists"
)

const (
	channel = "stable"
	// publicRole is a ClusterRole that administrators also bind to users. OLM generates the names of the roles in a
	// ClusterServiceVersion (CSV), so the bundle also has this role as a manifest of its own, under a fixed name.
	publicRole = "oc-infra"
)

// bundleLabels are both the labels of the bundle's image and the content of its annotations.yaml.
var bundleLabels = map[string]string{
	"operators.operatorframework.io.bundle.mediatype.v1":       "registry+v1",
	"operators.operatorframework.io.bundle.manifests.v1":       "manifests/",
	"operators.operatorframework.io.bundle.metadata.v1":        "metadata/",
	"operators.operatorframework.io.bundle.package.v1":         packageName,
	"operators.operatorframework.io.bundle.channels.v1":        channel,
	"operators.operatorframework.io.bundle.channel.default.v1": channel,
	"com.redhat.openshift.versions":                            "v4.12", // This means 4.12 and later, as minKubeVersion does.
}

type bundleInput struct {
	version semver.Version
	// image refers to the operator's image by digest.
	image       string
	downloadURL string
	platforms   []v1.Platform
}

// bundle is an OLM bundle in the format registry+v1.
type bundle struct {
	csv   *olm.ClusterServiceVersion
	icon  []byte
	files files
}

// newBundle converts the manifests in config/default to a bundle. It omits the Namespace, because OLM installs into the
// namespace that the user chooses. The operator's Deployment, ServiceAccount and permissions go into the CSV.
func newBundle(source fs.FS, in bundleInput) (*bundle, error) {
	b := &bundle{files: files{}}
	if err := b.startCSV(source, in); err != nil {
		return nil, err
	}
	objects, err := config.Install(in.image)
	if err != nil {
		return nil, err
	}
	if in.downloadURL != "" {
		link, err := install.DownloadLink(in.downloadURL)
		if err != nil {
			return nil, err
		}
		objects = append(objects, link)
	}
	if objects, err = b.takeInstallStrategy(objects); err != nil {
		return nil, err
	}
	for _, o := range objects {
		switch o.GetKind() {
		case "Namespace":
			continue
		case "CustomResourceDefinition":
			if err := b.describeCRD(o); err != nil {
				return nil, err
			}
		case "ClusterRole", "Role", "RoleBinding", "Service", "ServiceMonitor", "PrometheusRule", "ConsoleCLIDownload":
		default:
			return nil, fmt.Errorf("%s: check that OLM installs this kind from a bundle, and add it to newBundle", install.Name(o))
		}
		o.SetNamespace("")
		if err := b.files.addObject(manifestPath(o.GetName(), o.GetKind()), o); err != nil {
			return nil, err
		}
	}
	annotations, err := yaml.Marshal(map[string]any{"annotations": bundleLabels})
	b.files.add("metadata/annotations.yaml", 0o644, annotations)
	return b, errors.Join(err, b.files.addObject(manifestPath(packageName, b.csv.Kind), b.csv))
}

func manifestPath(name, kind string) string {
	return "manifests/" + name + "." + strings.ToLower(kind) + ".yaml"
}

// startCSV reads the base CSV from config/olm, and adds the version, image and platforms of this release.
func (b *bundle) startCSV(source fs.FS, in bundleInput) error {
	base, baseErr := fs.ReadFile(source, "config/olm/clusterserviceversion.yaml")
	icon, iconErr := fs.ReadFile(source, "config/olm/icon.svg")
	examples, examplesErr := fs.ReadFile(source, "config/olm/examples.yaml")
	if err := errors.Join(baseErr, iconErr, examplesErr); err != nil {
		return err
	}
	examples, err := yaml.YAMLToJSON(examples)
	if err := errors.Join(err, yaml.UnmarshalStrict(base, &b.csv)); err != nil {
		return err
	}
	csv := b.csv
	csv.Name = packageName + ".v" + in.version.String()
	csv.Spec.Version.Version = in.version
	csv.Annotations["alm-examples"] = string(examples)
	csv.Annotations["containerImage"] = in.image
	// A release reads everything that earlier ones stored, so OLM may upgrade to it from any earlier release.
	csv.Annotations[olm.SkipRangeAnnotationKey] = "<" + in.version.String()
	csv.Labels = map[string]string{}
	for _, platform := range in.platforms {
		csv.Labels["operatorframework.io/os."+platform.OS] = "supported"
		csv.Labels["operatorframework.io/arch."+platform.Architecture] = "supported"
	}
	b.icon = icon
	csv.Spec.Icon = []olm.Icon{{Data: base64.StdEncoding.EncodeToString(icon), MediaType: "image/svg+xml"}}
	csv.Spec.RelatedImages = []olm.RelatedImage{{Name: "operator", Image: in.image}}
	return nil
}

func convert[T any](o *install.Object) (typed T, err error) {
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &typed)
	return typed, err
}

// takeInstallStrategy moves the Deployment, its ServiceAccount and that account's roles into the CSV, and returns the rest.
func (b *bundle) takeInstallStrategy(objects []*install.Object) ([]*install.Object, error) {
	find := func(kind, name string) *install.Object {
		o, _ := lists.Find(objects, func(o *install.Object) bool { return o.GetKind() == kind && o.GetName() == name })
		return o
	}
	operator := find("Deployment", packageName)
	deployment, err := convert[appsv1.Deployment](operator)
	if err != nil {
		return nil, err
	}
	account := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: deployment.Namespace, Name: deployment.Spec.Template.Spec.ServiceAccountName}
	movedToCSV := []*install.Object{operator, find(account.Kind, account.Name)}
	strategy := olm.StrategyDetailsDeployment{
		DeploymentSpecs: []olm.StrategyDeploymentSpec{{Name: deployment.Name, Label: deployment.Labels, Spec: deployment.Spec}},
	}
	for _, o := range objects {
		var permissions *[]olm.StrategyDeploymentPermissions
		switch o.GetKind() {
		case "ClusterRoleBinding":
			permissions = &strategy.ClusterPermissions
		case "RoleBinding":
			permissions = &strategy.Permissions
		default:
			continue
		}
		// A ClusterRoleBinding has the fields of a RoleBinding, and a ClusterRole has the fields of a Role.
		binding, err := convert[rbacv1.RoleBinding](o)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(binding.Subjects, account) {
			continue
		}
		roleObject := find(binding.RoleRef.Kind, binding.RoleRef.Name)
		if roleObject == nil || len(binding.Subjects) > 1 || binding.Namespace != "" && binding.Namespace != account.Namespace {
			return nil, fmt.Errorf("%s: a CSV can grant only its own roles, to the operator alone, in its namespace or everywhere", install.Name(o))
		}
		role, err := convert[rbacv1.Role](roleObject)
		if err != nil {
			return nil, err
		}
		if len(*permissions) == 0 {
			*permissions = []olm.StrategyDeploymentPermissions{{ServiceAccountName: account.Name}}
		}
		(*permissions)[0].Rules = append((*permissions)[0].Rules, role.Rules...)
		movedToCSV = append(movedToCSV, o)
		if role.Name != publicRole {
			movedToCSV = append(movedToCSV, roleObject)
		}
	}
	b.csv.Spec.InstallStrategy = olm.NamedInstallStrategy{StrategyName: olm.InstallStrategyNameDeployment, StrategySpec: strategy}
	return slices.DeleteFunc(objects, func(o *install.Object) bool { return slices.Contains(movedToCSV, o) }), nil
}

// describeCRD copies the descriptions of the CRD's fields to the CSV's spec and status descriptors. It fails if a
// descriptor names a field that the CRD does not have.
func (b *bundle) describeCRD(o *install.Object) error {
	crd, err := convert[apiextensionsv1.CustomResourceDefinition](o)
	if err != nil {
		return err
	}
	schema := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	owned := &b.csv.Spec.CustomResourceDefinitions.Owned[0]
	describe := func(path string) string {
		field, found := fieldSchema(*schema, path)
		if !found {
			err = errors.Join(err, fmt.Errorf("a descriptor names %s, which the CRD does not have", path))
			return ""
		}
		return strings.Join(strings.Fields(field.Description), " ")
	}
	owned.Description = schema.Description
	for i, descriptor := range owned.SpecDescriptors {
		owned.SpecDescriptors[i].Description = describe("spec." + descriptor.Path)
	}
	for i, descriptor := range owned.StatusDescriptors {
		owned.StatusDescriptors[i].Description = describe("status." + descriptor.Path)
	}
	return err
}

// fieldSchema returns the schema of the field at a descriptor's path, such as spec.pools[0].name.
func fieldSchema(schema apiextensionsv1.JSONSchemaProps, path string) (apiextensionsv1.JSONSchemaProps, bool) {
	for segment := range strings.SplitSeq(path, ".") {
		name, isItem := strings.CutSuffix(segment, "[0]")
		field, found := schema.Properties[name]
		if !found || isItem && field.Items == nil {
			return apiextensionsv1.JSONSchemaProps{}, false
		}
		schema = field
		if isItem {
			schema = *field.Items.Schema
		}
	}
	return schema, true
}

// image returns the bundle's image. It holds no program, so one architecture serves every cluster.
func (b *bundle) image() (v1.Image, error) {
	return scratchImage("amd64", b.files, "", v1.Config{Labels: bundleLabels})
}
