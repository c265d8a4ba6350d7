package subscription

import (
	"path"
	"slices"
	"strings"
)

// openShiftRepositories are the prefixes of OpenShift's own image names. Red Hat's registry as a whole does not count,
// because it also has the databases and runtimes that applications use. Mirroring does not change a pod's image name.
var openShiftRepositories = []string{
	"quay.io/openshift/", "quay.io/openshift-release-dev/", "quay.io/okd/", "registry.redhat.io/openshift",
}

// publicRegistries are where community projects publish their images.
var publicRegistries = []string{"docker.io", "quay.io", "ghcr.io", "gcr.io", "registry.k8s.io", "public.ecr.aws"}

// image returns the first container's image. The other containers are often sidecars, which do not identify the pod.
func (p *podInfo) image() string {
	if len(p.spec.Containers) == 0 {
		return ""
	}
	return p.spec.Containers[0].Image
}

// repository returns an image reference without its tag and digest.
func repository(image string) string {
	image, _, _ = strings.Cut(image, "@")
	dir, name := path.Split(image)
	name, _, _ = strings.Cut(name, ":")
	return image[:len(dir)+len(name)]
}

// runsProductImage reports whether the image is Red Hat's build of OpenShift, or of a product in knownSoftware.
func (p *podInfo) runsProductImage() bool {
	isPrefix := func(prefix string) bool { return strings.HasPrefix(p.image(), prefix) }
	return slices.ContainsFunc(openShiftRepositories, isPrefix) ||
		slices.ContainsFunc(knownSoftware, func(sw software) bool { return slices.ContainsFunc(sw.Repositories, isPrefix) })
}

// runsCommunityImage reports whether the image is in a public registry, outside Red Hat's repositories there. A name that
// has a slash but no host is on Docker Hub.
func (p *podInfo) runsCommunityImage() bool {
	host, _, found := strings.Cut(p.image(), "/")
	return found && (slices.Contains(publicRegistries, host) || !strings.ContainsAny(host, ".:")) && !p.runsProductImage()
}
