package subscription

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// productRepositories are the starts of the image names of OpenShift and of the products in the catalog. Red Hat's
// registry also has databases and runtimes, from which applications are made. A mirror leaves these names as they are.
var productRepositories = []string{
	"quay.io/openshift/", "quay.io/openshift-release-dev/", "quay.io/openshift-logging/", "quay.io/okd/",
	"registry.redhat.io/openshift", "registry.redhat.io/advanced-cluster-security/", "registry.redhat.io/container-native-virtualization/",
	"registry.redhat.io/multicluster-engine/", "registry.redhat.io/network-observability/", "registry.redhat.io/odf4/",
	"registry.redhat.io/quay/", "registry.redhat.io/rhacm2/", "registry.redhat.io/rhceph/",
}

func (s *subject) runsProductImage() bool {
	return slices.ContainsFunc(productRepositories, func(start string) bool { return strings.HasPrefix(s.image(), start) })
}

// publicRegistries are where communities publish their builds. Red Hat's products come from its own registry.
var publicRegistries = []string{"docker.io", "quay.io", "ghcr.io", "gcr.io", "registry.k8s.io", "public.ecr.aws"}

// runsCommunityImage reports whether the image is from a public registry, and not from a repository of Red Hat's there. A
// name with a slash and no host is Docker Hub's.
func (s *subject) runsCommunityImage() bool {
	host, _, found := strings.Cut(s.image(), "/")
	return found && (slices.Contains(publicRegistries, host) || !strings.ContainsAny(host, ".:")) && !s.runsProductImage()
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
