package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/config"
	"github.com/infranodes/oc-infra/internal/history"
)

const (
	// DefaultPolicyName is enough for a fleet in which every cluster has the same layout.
	DefaultPolicyName = "oc-infra"
	// DefaultPolicyNamespace exists on every hub, and is already bound to the ManagedClusterSet of all its clusters.
	DefaultPolicyNamespace = "open-cluster-management-global-set"
	// LayoutLabel selects a ManagedCluster for a policy. Its value is the policy's name, so a cluster cannot get two layouts.
	LayoutLabel = "infranodes.dev/layout"

	policyGroup    = "policy.open-cluster-management.io"
	placementGroup = "cluster.open-cluster-management.io"
)

// Policy has the settings of the policy that distributes a layout from an Advanced Cluster Management (ACM) hub.
type Policy struct {
	Name, Namespace string
	// Image is the operator's container image, or "" for the image in the install manifests.
	Image string
}

// Validate returns an error for each value that the hub or a managed cluster would reject.
func (p Policy) Validate() error {
	var errs []error
	for _, name := range []string{p.Name, p.Namespace} {
		if len(validation.IsDNS1123Label(name)) > 0 {
			errs = append(errs, fmt.Errorf("%q is not a valid policy name or namespace: use lower-case letters, digits and hyphens", name))
		}
	}
	// The hub uses NAMESPACE.NAME as a label value.
	if len(p.Namespace)+len(".")+len(p.Name) > validation.LabelValueMaxLength {
		errs = append(errs, fmt.Errorf("the policy's name and namespace may have at most %d characters in total",
			validation.LabelValueMaxLength-1))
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
		// Without these tolerations, a cluster that the hub cannot reach would disappear from the policy's compliance report.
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
	if slices.ContainsFunc(layout.Pools, namesClusterObjects) {
		out.warn("The layout names nodes or MachineSets, so it is blocked on any cluster that lacks them. " +
			"For a fleet, use `machines` without `from`, or use `nodes.selector`.")
	}
	if p.Image == "" {
		out.warn("The policy expects the operator's image in each cluster's own registry. For a fleet, pass a shared one with --image.")
	}
	return out, errors.Join(
		out.add("policy.yaml", "Installs the operator and the layout, and is compliant when the layout is Ready.", policy.Object),
		out.add("placement.yaml", "Selects the clusters that get the policy.", placement.Object),
		out.add("placementbinding.yaml", "Binds the policy to the selected clusters.", binding.Object),
		out.addKustomization("One layout for a fleet of clusters. Apply this directory to the Advanced Cluster Management hub."),
		out.add(allowlistFile, "Makes the clusters send the metrics for \"oc infra savings --since\" to the hub. The kustomization leaves this file out,\n"+
			"because a hub has only one such ConfigMap. If yours exists, add the names to it. Otherwise, apply this file.", metricsAllowlist()),
	)
}

const allowlistFile = "observability/metrics-allowlist.yaml"

// metricsAllowlist adds the operator's subscription metrics to those that ACM's observability collects from each cluster.
func metricsAllowlist() fields {
	names := []string{history.Metric, "oc_infra_billable_nodes", "oc_infra_billable_core_pairs", "oc_infra_unknown_nodes"}
	return fields{
		"apiVersion": "v1", "kind": "ConfigMap",
		"metadata": fields{"namespace": "open-cluster-management-observability", "name": "observability-metrics-custom-allowlist"},
		"data":     fields{"metrics_list.yaml": "names:\n- " + strings.Join(names, "\n- ") + "\n"},
	}
}

// noTemplates stops ACM from evaluating the braces in the operator's alerts, or in the layout, as its own templates.
var noTemplates = map[string]string{policyGroup + "/disable-templates": "true"}

func (p Policy) object(apiVersion, kind string, content fields) *unstructured.Unstructured {
	o := &unstructured.Unstructured{Object: content}
	o.SetAPIVersion(apiVersion)
	o.SetKind(kind)
	o.SetNamespace(p.Namespace)
	o.SetName(p.Name)
	return o
}

// templates returns three ConfigurationPolicies. Each waits until the previous one is compliant.
func (p Policy) templates(layout v1alpha1.InfraLayoutSpec) ([]fields, error) {
	install, err := config.Install(p.Image)
	if err != nil {
		return nil, err
	}
	var operator []fields
	for _, o := range install {
		if o.GetKind() == "Namespace" || o.GetKind() == "ServiceAccount" {
			// The cluster writes everything but the metadata of these kinds, so an exact match is not possible.
			operator = append(operator, mustHave(o.Object))
		} else {
			// With an exact match, an upgrade removes the arguments, tolerations and rules that the new release drops.
			operator = append(operator, mustOnlyHave(o.Object))
		}
	}
	layoutWith := func(key string, value any) fields {
		metadata := fields{"name": v1alpha1.Name}
		return fields{"apiVersion": v1alpha1.GroupVersion.String(), "kind": v1alpha1.Kind, "metadata": metadata, key: value}
	}
	// Write the mode even if it is the default, because it decides whether the operator changes a whole fleet.
	layout.Mode = cmp.Or(layout.Mode, v1alpha1.ModeObserve)
	ready := fields{"conditions": []fields{{"type": v1alpha1.ConditionReady, "status": "True"}}}

	return chainedTemplates([]configurationPolicy{
		{name: p.Name + "-operator", remediation: "enforce", objects: operator},
		{name: p.Name + "-layout", remediation: "enforce", objects: []fields{mustOnlyHave(layoutWith("spec", layout))}},
		{name: p.Name + "-ready", remediation: "inform", objects: []fields{mustHave(layoutWith("status", ready))}},
	}), nil
}

// configurationPolicy has the parts in which the ConfigurationPolicies differ.
type configurationPolicy struct {
	name, remediation string
	objects           []fields
}

// chainedTemplates returns a policy template for each ConfigurationPolicy, which depends on the template before it.
func chainedTemplates(policies []configurationPolicy) []fields {
	const apiVersion, kind = policyGroup + "/v1", "ConfigurationPolicy"
	var templates []fields
	for i, policy := range policies {
		template := fields{"objectDefinition": fields{
			"apiVersion": apiVersion, "kind": kind, "metadata": fields{"name": policy.name, "annotations": noTemplates},
			"spec": fields{
				"remediationAction": policy.remediation, "severity": "medium", "pruneObjectBehavior": "None",
				"object-templates": policy.objects,
			},
		}}
		if i > 0 {
			previous := fields{"apiVersion": apiVersion, "kind": kind, "name": policies[i-1].name, "compliance": "Compliant"}
			template["extraDependencies"] = []fields{previous}
		}
		templates = append(templates, template)
	}
	return templates
}

// mustHave requires an object that has at least these fields. ACM merges lists and never removes a field.
func mustHave(object fields) fields {
	return fields{"complianceType": "musthave", "objectDefinition": object}
}

// mustOnlyHave requires an object that has exactly these fields, apart from its metadata.
func mustOnlyHave(object fields) fields {
	return fields{"complianceType": "mustonlyhave", "metadataComplianceType": "musthave", "objectDefinition": object}
}

// namesClusterObjects reports whether the pool refers to nodes or MachineSets by names that only one cluster has.
func namesClusterObjects(p v1alpha1.Pool) bool {
	return len(p.MachineSets) > 0 || p.Nodes != nil && len(p.Nodes.Names) > 0 || p.Machines != nil && len(p.Machines.From) > 0
}
