package subscription

import (
	"fmt"
	"strings"
)

const (
	managedBy = "app.kubernetes.io/managed-by"
	partOf    = "app.kubernetes.io/part-of"
	appName   = "app.kubernetes.io/name"
)

// userWork is what the platform and its products run on a user's behalf. Such pods inherit labels from what started
// them and may run in any namespace, so nothing else about them counts.
var userWork = []struct {
	mark
	reason string
}{
	{mark{key: "openshift.io/build.name"}, "it is a build"},
	{mark{key: "tekton.dev/taskRun"}, "it is a pipeline run"},
	{mark{key: "tekton.dev/pipelineRun"}, "it is a pipeline run"},
	{mark{key: "workflows.argoproj.io/workflow"}, "it is a workflow run"},
	{mark{"kubevirt.io", "virt-launcher"}, "it is a virtual machine"},
	{mark{key: "controller.devfile.io/devworkspace_id"}, "it is a developer's workspace"},
	{mark{key: "serving.knative.dev/revision"}, "it is a serverless application"},
}

func byUserWork(s *subject) (Classification, bool) {
	for _, work := range userWork {
		if work.on(s.labels) {
			return Classification{Application, work.reason}, true
		}
	}
	return Classification{}, false
}

const internalRegistry = "image-registry.openshift-image-registry.svc:5000/"

// userTrace judges a subject that shows signs of having been added to a namespace that is set aside for something else.
func userTrace(s *subject, vendor bool) (Classification, bool) {
	added := func(class Class, sign string) (Classification, bool) {
		return Classification{class, "it was added to " + s.ref.Namespace + ": " + sign}, true
	}
	if stream, ok := strings.CutPrefix(s.image(), internalRegistry); ok && !strings.HasPrefix(stream, "openshift/") {
		return added(Application, "its image comes from a project's image stream")
	}
	if s.has(mark{key: "app.openshift.io/runtime"}) {
		return added(Application, "it has the developer console's runtime label")
	}
	// The signs below are weak: administrators also use their tools to install add-ons and adjust the platform.
	if vendor || s.static || s.runsProductImage() {
		return Classification{}, false
	}
	sign, owner := weakSign(s), s.foreignOwner()
	switch {
	case sign != "" && strings.Contains(s.image(), "@sha256:"):
		// Releases and operator bundles name their images by digest, but so may anyone.
		return Classification{Unknown, "it may have been added to " + s.ref.Namespace + ": " + sign}, true
	case sign != "":
		return added(Application, sign)
	case owner != nil:
		return Classification{Unknown, fmt.Sprintf("its owner, %s %s of %s, is not part of what %s is for", owner.Kind, owner.Name, groupOf(*owner), s.ref.Namespace)}, true
	}
	return Classification{}, false
}

func weakSign(s *subject) string {
	switch {
	case s.bare() && s.labels["run"] == s.ref.Name:
		return "it was started with oc run"
	case strings.HasPrefix(s.image(), "docker.io/"), strings.HasPrefix(s.image(), "ghcr.io/"):
		return "its image comes from a public registry that Red Hat does not ship from"
	case s.workload == nil || len(s.creators()) > 0:
		return ""
	}
	return installer(s)
}

// installer names the user's tool that created the workload, or returns "".
func installer(s *subject) string {
	if s.has(mark{managedBy, "Helm"}) {
		return "Helm installed it"
	}
	if _, ok := s.workload.GetAnnotations()["argocd.argoproj.io/tracking-id"]; ok {
		return "Argo CD deploys it"
	}
	for _, entry := range s.workload.GetManagedFields() {
		switch entry.Manager {
		case "argocd-controller":
			return "Argo CD deploys it"
		case "kubectl-create", "kubectl-client-side-apply":
			return "it was created with oc or kubectl"
		}
	}
	return ""
}
