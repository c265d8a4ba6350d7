package subscription

import (
	"cmp"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/component"
)

// software is a product or an add-on whose workloads are not applications.
type software struct {
	name string
	component.Exemption
	// A label alone does not identify software, so the image must be Red Hat's too, or have imageWord in its name.
	imageWord string
}

// otherSoftware is the exempt software that oc-infra cannot move, and that therefore is not in the component catalog.
var otherSoftware = []software{
	{name: "Jaeger", Exemption: component.Exemption{Class: component.ExemptProduct, Owners: []string{"jaegertracing.io"}}},
	{name: "Ansible Automation Platform, which is exempt only if it manages nothing but clusters", Exemption: component.Exemption{
		Class:  component.ExemptionClass(Unknown),
		Owners: []string{"aap.ansible.com", "automationcontroller.ansible.com", "automationhub.ansible.com", "eda.ansible.com"},
	}},
	{name: "a network plugin", imageWord: "cilium", Exemption: component.Exemption{
		Class:      component.ExemptAgent,
		Owners:     []string{"operator.tigera.io/Installation", "sriovnetwork.openshift.io", "nmstate.io"},
		Labels:     []string{"app.kubernetes.io/part-of=cilium"},
		Namespaces: []string{"openshift-sriov-network-operator", "openshift-nmstate"},
		ThirdPartyNamespaces: []string{
			"calico-system", "calico-apiserver", "tigera-operator", "cilium", "aci-containers-system", "nsx-system",
		},
	}},
	{name: "a storage driver", Exemption: component.Exemption{Class: component.ExemptAgent, Owners: []string{"trident.netapp.io"}}},
	{name: "a hardware driver", Exemption: component.Exemption{
		Class: component.ExemptAgent,
		Owners: []string{
			"nvidia.com/ClusterPolicy", "nvidia.com/NVIDIADriver", "nfd.openshift.io", "ptp.openshift.io", "kmm.sigs.x-k8s.io",
		},
		Namespaces:           []string{"openshift-nfd", "openshift-ptp", "openshift-kmm"},
		ThirdPartyNamespaces: []string{"nvidia-gpu-operator", "nvidia-network-operator"},
	}},
	{name: "the virtualization infrastructure", Exemption: component.Exemption{
		Class:        component.ExemptAgent,
		Labels:       []string{"app.kubernetes.io/managed-by=virt-operator"},
		Repositories: []string{"registry.redhat.io/container-native-virtualization/"},
		Namespaces:   []string{"openshift-cnv", "openshift-sandboxed-containers-operator"},
	}},
	{name: "a cluster add-on's controllers", imageWord: "oc-infra", Exemption: component.Exemption{
		Class:      component.ExemptAgent,
		Labels:     []string{"app.kubernetes.io/name=oc-infra"},
		Namespaces: []string{"openshift-compliance", "openshift-kube-descheduler-operator", "openshift-workload-availability"},
	}},
}

// knownSoftware is the component catalog followed by otherSoftware.
var knownSoftware = func() (all []software) {
	for _, c := range component.Catalog() {
		all = append(all, software{name: c.Title, Exemption: c.Exemption})
	}
	return append(all, otherSoftware...)
}()

// reservedNamespace is a namespace that belongs to OpenShift or to known software, with the class of its workloads.
type reservedNamespace struct {
	Classification
	thirdParty bool
}

var softwareByOwner, reservedNamespaces = indexSoftware()

func indexSoftware() (byOwner map[string]*software, namespaces map[string]reservedNamespace) {
	byOwner, namespaces = map[string]*software{}, map[string]reservedNamespace{}
	for _, ns := range releaseNamespaces {
		namespaces[ns] = reservedNamespace{Classification: inNamespace(Platform, ns, openShiftRelease)}
	}
	for _, ns := range managedServiceNamespaces {
		namespaces[ns] = reservedNamespace{Classification: inNamespace(Platform, ns, "the managed service")}
	}
	for _, sw := range knownSoftware {
		for _, owner := range sw.Owners {
			byOwner[owner] = &sw
		}
		for _, ns := range slices.Concat(sw.Namespaces, sw.ThirdPartyNamespaces) {
			namespaces[ns] = reservedNamespace{inNamespace(Class(sw.Class), ns, sw.name), slices.Contains(sw.ThirdPartyNamespaces, ns)}
		}
	}
	return byOwner, namespaces
}

func inNamespace(class Class, namespace, belongsTo string) Classification {
	return Classification{class, "it runs in " + namespace + ", a namespace of " + belongsTo}
}

// asKnownSoftware recognizes a pod by its owner, or by a label together with its image.
func asKnownSoftware(p *podInfo) (Classification, bool) {
	for _, owner := range p.owners() {
		group := groupOf(owner)
		if sw := cmp.Or(softwareByOwner[group+"/"+owner.Kind], softwareByOwner[group]); sw != nil {
			return Classification{Class(sw.Class), owner.Kind + " " + owner.Name + " owns it, as part of " + sw.name}, true
		}
	}
	sw := softwareByLabel(p)
	if sw != nil && (p.runsProductImage() || sw.imageWord != "" && strings.Contains(repository(p.image()), sw.imageWord)) {
		return Classification{Class(sw.Class), "it is labelled as part of " + sw.name}, true
	}
	return Classification{}, false
}

// softwareByLabel returns the first software whose label the pod has, or nil.
func softwareByLabel(p *podInfo) *software {
	if i := slices.IndexFunc(knownSoftware, func(sw software) bool { return p.hasLabel(sw.Labels...) }); i >= 0 {
		return &knownSoftware[i]
	}
	return nil
}
