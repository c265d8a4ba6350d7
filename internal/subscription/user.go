package subscription

import (
	"fmt"
	"slices"
	"strings"
)

// userJobs are the pods that OpenShift and its products run on behalf of a user. They inherit labels from whatever started
// them and can run in any namespace, so one of these labels outweighs all other evidence.
var userJobs = []struct{ label, reason string }{
	{"openshift.io/build.name", "it is a build"},
	{"tekton.dev/taskRun", "it is a pipeline run"},
	{"tekton.dev/pipelineRun", "it is a pipeline run"},
	{"workflows.argoproj.io/workflow", "it is a workflow run"},
	{"kubevirt.io=virt-launcher", "it is a virtual machine"},
	{"controller.devfile.io/devworkspace_id", "it is a developer's workspace"},
	{"serving.knative.dev/revision", "it is a serverless application"},
}

func asUserJob(p *podInfo) (Classification, bool) {
	for _, job := range userJobs {
		if containsLabel(p.labels, job.label) {
			return Classification{Application, job.reason}, true
		}
	}
	return Classification{}, false
}

const internalRegistry = "image-registry.openshift-image-registry.svc:5000/"

// productDomains are the suffixes of the API groups through which OpenShift and its products create their own workloads.
var productDomains = []string{
	"openshift.io", "coreos.com", "k8s.io", "x-k8s.io", "operatorframework.io", "open-cluster-management.io", "metal3.io",
	"noobaa.io", "kubevirt.io", "velero.io", "package-operator.run",
}

// asAddedByUser classifies a pod in a reserved namespace if there is evidence that a user put it there. Otherwise it returns
// the zero Classification.
func asAddedByUser(p *podInfo, thirdPartyNamespace bool) Classification {
	added := func(evidence string) Classification {
		return Classification{Application, "it was added to " + p.ref.Namespace + ": " + evidence}
	}
	if stream, ok := strings.CutPrefix(p.image(), internalRegistry); ok && !strings.HasPrefix(stream, "openshift/") {
		return added("its image comes from a project's image stream")
	}
	if p.hasLabel("app.openshift.io/runtime") {
		return added("it has the developer console's runtime label")
	}
	// The remaining evidence is weak, because administrators use the same tools to install add-ons and adjust OpenShift.
	if thirdPartyNamespace || p.static || p.runsProductImage() {
		return Classification{}
	}
	if evidence := weakEvidenceOfUser(p); evidence != "" && strings.Contains(p.image(), "@sha256:") {
		// OpenShift and operator bundles refer to images by digest, but a user can do that too.
		return Classification{Unknown, "it may have been added to " + p.ref.Namespace + ": " + evidence}
	} else if evidence != "" {
		return added(evidence)
	}
	for _, owner := range p.owners() {
		group := groupOf(owner)
		known := slices.ContainsFunc(productDomains, func(domain string) bool { return strings.HasSuffix("."+group, "."+domain) })
		if strings.Contains(group, ".") && !known {
			const format = "its owner, %s %s of %s, is not part of the software that belongs in %s"
			return Classification{Unknown, fmt.Sprintf(format, owner.Kind, owner.Name, group, p.ref.Namespace)}
		}
	}
	return Classification{}
}

func weakEvidenceOfUser(p *podInfo) string {
	switch {
	case p.isBarePod() && p.labels["run"] == p.ref.Name:
		return "it was started with oc run"
	case strings.HasPrefix(p.image(), "docker.io/"), strings.HasPrefix(p.image(), "ghcr.io/"):
		return "its image comes from a public registry that Red Hat does not ship from"
	case p.workload == nil || len(p.owners()) > 0:
		return ""
	case p.hasLabel("app.kubernetes.io/managed-by=Helm"):
		return "Helm installed it"
	}
	if _, ok := p.workload.GetAnnotations()["argocd.argoproj.io/tracking-id"]; ok {
		return "Argo CD deploys it"
	}
	for _, entry := range p.workload.GetManagedFields() {
		switch entry.Manager {
		case "argocd-controller":
			return "Argo CD deploys it"
		case "kubectl-create", "kubectl-client-side-apply":
			return "it was created with oc or kubectl"
		}
	}
	return ""
}
