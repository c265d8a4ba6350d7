package audit

import (
	"cmp"
	"slices"

	registryv1 "github.com/openshift/api/imageregistry/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
)

// RegistryStorageRefused finds a registry claim that the registry operator rejects. It makes the same checks as checkPVC, in
// pkg/storage/pvc of openshift/cluster-image-registry-operator.
var RegistryStorageRefused = finding.Rule{
	Name: "registry-storage-refused", Severity: finding.Error, OffersCommands: true,
	Summary: "The access mode of the registry's PersistentVolumeClaim does not allow the registry's replicas or rollout strategy.",
	Explanation: "The registry operator accepts a ReadWriteMany claim, or a ReadWriteOnce claim with one replica and the Recreate " +
		"strategy. Otherwise it reports an error and leaves the Deployment unchanged, so the registry keeps running and a new node " +
		"selector never takes effect.\n\n" +
		"The operator checks this only when the storage changes. If the replicas or the strategy were changed later, the next " +
		"rollout stalls instead, because the volume cannot be attached to two nodes. In that case the finding is only a warning if " +
		"the volume is NFS, which any number of nodes can mount.",
}

func checkRegistryStorage(c *check) {
	for _, in := range c.instances {
		// A registry whose managementState is Removed has no workload.
		if in.Name != "registry" || !c.requirePlacement(in) || in.Unmanaged || len(in.PlacementFields[0].Workloads) == 0 {
			continue
		}
		var config registryv1.Config
		if err := edit.Convert(in.Object, &config); err != nil {
			c.markUnchecked("the registry's Config cannot be read: " + err.Error())
		} else if config.Spec.Storage.PVC != nil {
			checkRegistryClaim(c, in.Ref(), &config, in.PlacementFields[0].Workloads[0].Namespace)
		}
	}
}

func checkRegistryClaim(c *check, ref cluster.Ref, config *registryv1.Config, namespace string) {
	const recreate = string(appsv1.RecreateDeploymentStrategyType)
	spec := config.Spec
	effect := "The registry operator rejects this, and applies no change to the registry until it is corrected."
	name := cmp.Or(spec.Storage.PVC.Claim, "image-registry-storage")
	switch claim := getClaim(c.Snapshot, namespace, name); {
	case claim == nil:
		// If the Config names no claim, the operator creates one.
		if c.requireIn(namespace, cluster.PersistentVolumeClaims) && spec.Storage.PVC.Claim != "" {
			c.report(ref, editFix(ref, "Create the claim, or name another one:"), "PersistentVolumeClaim %s does not exist. %s", name, effect)
		}
	case slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany):
		// Any replicas and any strategy work.
	case !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOnce):
		c.report(ref, editFix(ref, "Copy the images to a claim that has one of these access modes, and name that claim:"),
			"PersistentVolumeClaim %s is neither ReadWriteMany nor ReadWriteOnce. %s", name, effect)
	case spec.Replicas > 1 || spec.RolloutStrategy != recreate:
		severity := finding.Error
		if accepted := config.Status.Storage.PVC; accepted != nil && accepted.Claim == name {
			// The operator has already accepted this claim, and does not check it again.
			effect = "A rollout to other nodes will stall, because the volume cannot be attached to two nodes at once."
			if pv := boundVolume(c.Snapshot, claim); pv != nil && pv.Spec.NFS != nil {
				severity, effect = finding.Warning, "This works on NFS, but the registry operator will reject it when the storage next changes."
			}
		}
		fix := advise("Move the images to ReadWriteMany or object storage.")
		if spec.Replicas > 1 {
			fix = fix.Or(advise("Run one replica, which makes every restart of the registry an outage:",
				ocPatch(ref, map[string]any{"replicas": 1, "rolloutStrategy": recreate}, "spec")))
		} else {
			fix = resolveUnless(gitOpsObstacle(config), "Give the registry the Recreate strategy.",
				ocPatch(ref, recreate, "spec", "rolloutStrategy")).Or(fix)
		}
		c.reportAs(severity, ref, fix, "PersistentVolumeClaim %s is ReadWriteOnce, which allows only one replica and the Recreate "+
			"strategy, but the registry has replicas: %d and rolloutStrategy: %s. %s",
			name, spec.Replicas, cmp.Or(spec.RolloutStrategy, string(appsv1.RollingUpdateDeploymentStrategyType)), effect)
	}
}
