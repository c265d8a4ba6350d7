package gitops

import (
	_ "embed"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/pool"
)

const (
	waveAnnotation    = "argocd.argoproj.io/sync-wave"
	optionsAnnotation = "argocd.argoproj.io/sync-options"
	// syncOptions keep an object when its file or its Application goes: it is the default router, or running machines.
	// A fragment lacks required fields, so only the server can validate it.
	syncOptions = "Prune=false,Delete=false,ServerSideApply=true,Validate=false"
)

// settingsDir holds the files that are no resources of the kustomization.
const settingsDir = "argocd"

const (
	// ApplicationFile is a merge patch for the Application.
	ApplicationFile = settingsDir + "/application.yaml"
	// InstanceFile is a merge patch for the ArgoCD object.
	InstanceFile = settingsDir + "/instance.yaml"
	// RBACFile holds roles and their bindings. It is written only if Argo CD needs any.
	RBACFile = settingsDir + "/rbac.yaml"
)

// noMigration keeps Argo CD from taking over the fields that "oc apply" wrote, which a fragment would then remove.
const noMigration = "ClientSideApplyMigration=false"

// wasSynced reports whether our files have been applied to an object.
func wasSynced(o cluster.Object) bool { return o.GetAnnotations()[optionsAnnotation] == syncOptions }

//go:embed health.lua
var machineSetHealth string

const gcpProvider = "GCPMachineProviderSpec"

// bootImages has, by the providerSpec's kind, the field that the machine config operator keeps up to date. It follows
// pkg/controller/machine-set-boot-image in openshift/machine-config-operator.
var bootImages = map[string]string{
	"AWSMachineProviderConfig":   "ami",
	"AzureMachineProviderSpec":   "image",
	gcpProvider:                  "disks[].image",
	"VSphereMachineProviderSpec": "template",
}

// addArgoSettings adds merge patches for the two objects that configure Argo CD, which are the user's.
func (o *Output) addArgoSettings(p *plan.Plan, manifests []*manifest) error {
	ignored, keepIgnored := []fields{}, "RespectIgnoreDifferences=true"
	for _, m := range manifests {
		if m.ref().GroupKind() != cluster.MachineSets.GroupKind() {
			continue
		}
		var paths []string
		provider := "." + strings.Join(providerAt.Path, ".")
		kind, _, _ := unstructured.NestedString(m.Object, providerAt.Child("kind").Path...)
		if image, ok := bootImages[kind]; ok {
			paths = append(paths, provider+"."+image)
		}
		if kind == gcpProvider {
			// RespectIgnoreDifferences would copy the whole live list of disks over the file's, old size included. Instead, a
			// MachineSet is applied only when it differs, so the nulls that the Machine API adds to its lists must not count.
			keepIgnored = "ApplyOutOfSyncOnly=true"
			paths = append(paths, provider+" | .. | select(. == null)")
		}
		if m.scaledByHand || pool.IsAutoscaled(p.After.MachineSet(m.GetName())) {
			paths = append(paths, ".spec.replicas")
		}
		if len(paths) > 0 {
			ignored = append(ignored, fields{
				"group": machinev1.GroupName, "kind": m.GetKind(), "namespace": m.GetNamespace(), "name": m.GetName(), "jqPathExpressions": paths,
			})
		}
	}
	err := o.add(ApplicationFile,
		"Merge this into the Application that syncs the directory above, before its first sync. Without it, Argo CD undoes\n"+
			"boot image updates and autoscaling, and a fragment removes what \"oc apply\" or another Application wrote to its object.",
		fields{"spec": fields{
			"ignoreDifferences": ignored,
			"syncPolicy":        fields{"syncOptions": []string{"ServerSideApply=true", noMigration, "FailOnSharedResource=true", keepIgnored}},
		}})
	if err != nil {
		return err
	}
	// resourceHealthChecks is a list, so a patch of that would replace the user's other checks.
	return o.add(InstanceFile,
		"Merge this into the ArgoCD object. Without it, the components move before the machines are Ready.\n"+
			"  oc patch argocd openshift-gitops -n openshift-gitops --type merge --patch-file instance.yaml",
		fields{"spec": fields{"extraConfig": fields{"resource.customizations.health." + machinev1.GroupName + "_MachineSet": machineSetHealth}}})
}
