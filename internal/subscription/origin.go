package subscription

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// productRepositories are the starts of the image names of OpenShift and of the products in the catalog. Red Hat's
// registry also has databases and runtimes, from which applications are made. A mirror leaves these names as they are.
var productRepositories = []string{
	"quay.io/openshift/", "quay.io/openshift-release-dev/", "quay.io/openshift-logging/", "quay.io/okd/", "quay.io/stackrox-io/",
	"registry.redhat.io/openshift", "registry.redhat.io/advanced-cluster-security/", "registry.redhat.io/container-native-virtualization/",
	"registry.redhat.io/multicluster-engine/", "registry.redhat.io/network-observability/", "registry.redhat.io/odf4/",
	"registry.redhat.io/quay/", "registry.redhat.io/rhacm2/", "registry.redhat.io/rhceph/",
}

func (s *subject) runsProductImage() bool {
	return slices.ContainsFunc(productRepositories, func(start string) bool { return strings.HasPrefix(s.image(), start) })
}

// productDomains end the API groups through which OpenShift and the products in the catalog create their own workloads.
var productDomains = []string{
	"openshift.io", "coreos.com", "k8s.io", "x-k8s.io", "operatorframework.io", "open-cluster-management.io", "metal3.io",
	"noobaa.io", "kubevirt.io", "velero.io", "package-operator.run",
}

// foreignOwner returns an owner that is neither Kubernetes' own nor a product's, or nil.
func (s *subject) foreignOwner() *metav1.OwnerReference {
	for _, owner := range s.creators() {
		group := groupOf(owner)
		known := slices.ContainsFunc(productDomains, func(domain string) bool { return strings.HasSuffix("."+group, "."+domain) })
		if strings.Contains(group, ".") && !known {
			return &owner
		}
	}
	return nil
}
