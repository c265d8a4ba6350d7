package gitops

import (
	_ "embed"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

const (
	waveAnnotation = "argocd.argoproj.io/sync-wave"
	// noMigration stops Argo CD from taking over fields that "oc apply" wrote. Syncing a fragment would then remove them.
	noMigration = "ClientSideApplyMigration=false"

	// settingsDir holds the files that configure Argo CD itself. They are not resources of the kustomization.
	settingsDir = "argocd"
	// ApplicationFile is a merge patch for the Application.
	ApplicationFile = settingsDir + "/application.yaml"
	// InstanceFile is a merge patch for the ArgoCD object.
	InstanceFile = settingsDir + "/instance.yaml"
	// RBACFile holds roles and their bindings. It is written only if Argo CD needs any.
	RBACFile = settingsDir + "/rbac.yaml"
)

//go:embed health.lua
var machineSetHealth string

const gcpProvider = "GCPMachineProviderSpec"

// bootImageFields maps a providerSpec's kind to the boot image field that the machine config operator updates. It follows
// pkg/controller/machine-set-boot-image in openshift/machine-config-operator.
var bootImageFields = map[string]string{
	"AWSMachineProviderConfig":   "ami",
	"AzureMachineProviderSpec":   "image",
	gcpProvider:                  "disks[].image",
	"VSphereMachineProviderSpec": "template",
}

// addArgoSettings adds merge patches for the Application and the ArgoCD object, which the user creates and owns.
func (o *Output) addArgoSettings(p *plan.Plan, manifests []*manifest) error {
	ignored, ignoreSyncOption := []fields{}, "RespectIgnoreDifferences=true"
	for _, m := range manifests {
		if m.ref().GroupKind() != cluster.MachineSets.GroupKind() {
			continue
		}
		var paths []string
		provider := "." + strings.Join(providerSpecPath.Path, ".")
		kind, _, _ := unstructured.NestedString(m.Object, providerSpecPath.Child("kind").Path...)
		if image, ok := bootImageFields[kind]; ok {
			paths = append(paths, provider+"."+image)
		}
		if kind == gcpProvider {
			// RespectIgnoreDifferences would overwrite the file's list of disks with the live list, including the old size.
			// Instead, apply a MachineSet only when it differs, and ignore the nulls that the Machine API adds to its lists.
			ignoreSyncOption = "ApplyOutOfSyncOnly=true"
			paths = append(paths, provider+" | .. | select(. == null)")
		}
		if m.scaledManually || isAutoscaled(p.After.MachineSet(m.GetName())) {
			paths = append(paths, ".spec.replicas")
		}
		if m.GetAnnotations()[machineset.LabelsAnnotation] != "" {
			// The platform's controller adds the CPU architecture to this annotation.
			paths = append(paths, `.metadata.annotations["`+machineset.LabelsAnnotation+`"]`)
		}
		if len(paths) > 0 {
			ignored = append(ignored, fields{
				"group": machinev1.GroupName, "kind": m.GetKind(), "namespace": m.GetNamespace(), "name": m.GetName(),
				"jqPathExpressions": paths,
			})
		}
	}
	options := []string{"ServerSideApply=true", noMigration, "FailOnSharedResource=true", ignoreSyncOption}
	err := o.add(ApplicationFile,
		"Merge this into the Application that syncs the parent directory, before its first sync. Otherwise Argo CD undoes\n"+
			"boot image updates and autoscaling, and removes the fields that \"oc apply\" or another Application wrote.",
		fields{"spec": fields{"ignoreDifferences": ignored, "syncPolicy": fields{"syncOptions": options}}})
	if err != nil {
		return err
	}
	healthKey := "resource.customizations.health." + machinev1.GroupName + "_MachineSet"
	// Use extraConfig, because a patch of the list resourceHealthChecks would replace the user's other health checks.
	return o.add(InstanceFile,
		"Merge this into the ArgoCD object. Without it, the components move before the machines are Ready.\n"+
			"  oc patch argocd openshift-gitops -n openshift-gitops --type merge --patch-file instance.yaml",
		fields{"spec": fields{"extraConfig": fields{healthKey: machineSetHealth}}})
}
