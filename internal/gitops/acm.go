package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/config"
)

const (
	// DefaultPolicyName names the policy of a fleet that has one layout.
	DefaultPolicyName = "oc-infra"
	// DefaultPolicyNamespace comes with a hub, already bound to the set of all its clusters.
	DefaultPolicyNamespace = "open-cluster-management-global-set"
	// LayoutLabel opts a ManagedCluster in. Its value is a policy's name, so no cluster can be given two layouts.
	LayoutLabel = "infranodes.dev/layout"

	policyGroup    = "policy.open-cluster-management.io"
	placementGroup = "cluster.open-cluster-management.io"
)

// Policy says where a layout goes on an Advanced Cluster Management hub.
type Policy struct {
	Name, Namespace string
	// Image is the operator's, or "" for the one in the install manifests.
	Image string
}

// Validate reports what a hub or a cluster would refuse.
func (p Policy) Validate() error {
	var errs []error
	for _, name := range []string{p.Name, p.Namespace} {
		if len(validation.IsDNS1123Label(name)) > 0 {
			errs = append(errs, fmt.Errorf("%q cannot name a policy or its namespace: use lower-case letters, digits and hyphens", name))
		}
	}
	// The hub puts NAMESPACE.NAME in a label.
	if len(p.Namespace)+len(".")+len(p.Name) > validation.LabelValueMaxLength {
		errs = append(errs, fmt.Errorf("the policy's name and namespace may have %d characters together", validation.LabelValueMaxLength-1))
	}
	if strings.ContainsFunc(p.Image, unicode.IsSpace) || strings.Contains(p.Image, "://") {
		errs = append(errs, fmt.Errorf("%q is not an image reference, such as registry.example.com/oc-infra:v1", p.Image))
	}
	return errors.Join(errs...)
}

// ACM returns a policy that installs the operator and a layout, and is compliant when the layout is Ready.
func ACM(layout v1alpha1.InfraLayoutSpec, p Policy) (*Output, error) {
	templates, err := p.templates(layout)
	if err != nil {
		return nil, err
	}
	// A remediationAction here would override those of the templates.
	policy := p.object(policyGroup+"/v1", "Policy", fields{"spec": fields{"disabled": false, "policy-templates": templates}})
	policy.SetAnnotations(noTemplates)
	placement := p.object(placementGroup+"/v1beta1", "Placement", fields{"spec": fields{
		"predicates": []fields{{"requiredClusterSelector": fields{"labelSelector": fields{"matchLabels": fields{LayoutLabel: p.Name}}}}},
		// Otherwise a cluster that is out of touch would drop out of the report.
		"tolerations": []fields{
			{"key": placementGroup + "/unavailable", "operator": "Exists"},
			{"key": placementGroup + "/unreachable", "operator": "Exists"},
		},
	}})
	binding := p.object(policyGroup+"/v1", "PlacementBinding", fields{
		"placementRef": fields{"apiGroup": placementGroup, "kind": placement.GetKind(), "name": p.Name},
		"subjects":     []fields{{"apiGroup": policyGroup, "kind": policy.GetKind(), "name": p.Name}},
	})

	out := &Output{}
	out.checkPortable(layout)
	if p.Image == "" {
		out.warn("The operator's image is expected in each cluster's own registry. For a fleet, name one that all can pull with --image.")
	}
	return out, errors.Join(
		out.add("policy.yaml", "Installs the operator and the layout, and is compliant when the layout is Ready.", policy.Object),
		out.add("placement.yaml", "The clusters that get the policy.", placement.Object),
		out.add("placementbinding.yaml", "Joins the policy to its clusters.", binding.Object),
		out.addKustomization("One layout for a fleet. It is for the hub of Advanced Cluster Management."),
	)
}

// noTemplates keeps the hub and the clusters from evaluating the braces in the alerts, and any in the layout.
var noTemplates = map[string]string{policyGroup + "/disable-templates": "true"}

func (p Policy) object(apiVersion, kind string, content fields) *unstructured.Unstructured {
	o := &unstructured.Unstructured{Object: content}
	o.SetAPIVersion(apiVersion)
	o.SetKind(kind)
	o.SetNamespace(p.Namespace)
	o.SetName(p.Name)
	return o
}

// templates returns three configuration policies, each of which waits until the one before is compliant.
func (p Policy) templates(layout v1alpha1.InfraLayoutSpec) ([]fields, error) {
	install, err := config.Install(p.Image)
	if err != nil {
		return nil, err
	}
	var operator []fields
	for _, o := range install {
		// An argument, toleration, validation or rule that a later release drops or changes must go. These two kinds have
		// only metadata of ours, and the cluster writes the rest.
		exact := o.GetKind() != "Namespace" && o.GetKind() != "ServiceAccount"
		operator = append(operator, require(o.Object, exact))
	}
	layoutWith := func(key string, value any) fields {
		return fields{"apiVersion": v1alpha1.GroupVersion.String(), "kind": v1alpha1.Kind, "metadata": fields{"name": v1alpha1.Name}, key: value}
	}
	// Written out, because it decides whether a whole fleet is changed.
	layout.Mode = cmp.Or(layout.Mode, v1alpha1.ModeObserve)
	ready := fields{"conditions": []fields{{"type": v1alpha1.ConditionReady, "status": "True"}}}

	var templates, previous []fields
	for _, t := range []struct {
		suffix, remediation string
		objects             []fields
	}{
		{"operator", "enforce", operator},
		{"layout", "enforce", []fields{require(layoutWith("spec", layout), true)}},
		{"ready", "inform", []fields{require(layoutWith("status", ready), false)}},
	} {
		const apiVersion, kind = policyGroup + "/v1", "ConfigurationPolicy"
		name := p.Name + "-" + t.suffix
		template := fields{"objectDefinition": fields{
			"apiVersion": apiVersion, "kind": kind, "metadata": fields{"name": name, "annotations": noTemplates},
			"spec": fields{"remediationAction": t.remediation, "severity": "medium", "pruneObjectBehavior": "None", "object-templates": t.objects},
		}}
		if previous != nil {
			template["extraDependencies"] = previous
		}
		templates = append(templates, template)
		previous = []fields{{"apiVersion": apiVersion, "kind": kind, "name": name, "compliance": "Compliant"}}
	}
	return templates, nil
}

// require asks for an object. Unless it is exact, lists are merged with the cluster's and nothing is ever removed.
func require(object fields, exact bool) fields {
	if exact {
		return fields{"complianceType": "mustonlyhave", "metadataComplianceType": "musthave", "objectDefinition": object}
	}
	return fields{"complianceType": "musthave", "objectDefinition": object}
}

// checkPortable warns of names that only one cluster has.
func (o *Output) checkPortable(layout v1alpha1.InfraLayoutSpec) {
	for _, p := range layout.Pools {
		if len(p.MachineSets) > 0 || p.Nodes != nil && len(p.Nodes.Names) > 0 || p.Machines != nil && len(p.Machines.From) > 0 {
			o.warn("The layout names nodes or MachineSets, so it is blocked on any cluster that lacks them. " +
				"For a fleet, use machines without from, or nodes.selector.")
			return
		}
	}
}
