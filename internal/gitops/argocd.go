package gitops

import (
	_ "embed"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

const (
	waveAnnotation = "argocd.argoproj.io/sync-wave"
	// noMigration stops Argo CD from taking over the fields that "oc apply" wrote. If it owned those fields, syncing a
	// fragment that lacks them would remove them.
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
	ignored := []fields{}
	ignoreSyncOption := "RespectIgnoreDifferences=true"
	for _, m := range manifests {
		if m.ref().GroupKind() != cluster.MachineSets.GroupKind() {
			continue
		}
		if m.providerKind() == gcpProvider {
			// GCP's boot image is in the list of disks. RespectIgnoreDifferences would replace the file's whole list with the
			// live list, and so undo a change of the disk's size. Instead, Argo CD applies a MachineSet only when it differs.
			ignoreSyncOption = "ApplyOutOfSyncOnly=true"
		}
		if paths := ignoredPaths(m, p.After.MachineSet(m.GetName())); len(paths) > 0 {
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

// ignoredPaths returns jq expressions for the fields of a MachineSet's manifest that controllers or administrators change on
// the cluster, and in which Argo CD must therefore ignore differences.
func ignoredPaths(m *manifest, set *machinev1.MachineSet) []string {
	var paths []string
	providerSpec := "." + strings.Join(providerSpecPath.Path, ".")
	if image, ok := bootImageFields[m.providerKind()]; ok {
		paths = append(paths, providerSpec+"."+image)
	}
	if m.providerKind() == gcpProvider {
		paths = append(paths, providerSpec+" | .. | select(. == null)") // The Machine API's webhook adds nulls to list items.
	}
	if m.scaledManually || isAutoscaled(set) {
		paths = append(paths, ".spec.replicas")
	}
	if m.GetAnnotations()[machineset.LabelsAnnotation] != "" {
		// The platform's controller adds the CPU architecture to this annotation.
		paths = append(paths, `.metadata.annotations["`+machineset.LabelsAnnotation+`"]`)
	}
	return paths
}
