package audit

import (
	"cmp"
	"fmt"
	"slices"

	registryv1 "github.com/openshift/api/imageregistry/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
)

// RegistryStorageRefused follows checkPVC, in pkg/storage/pvc of openshift/cluster-image-registry-operator.
var RegistryStorageRefused = finding.Rule{
	Name: "registry-storage-refused", Severity: finding.Error,
	Summary: "The registry's claim does not allow its replicas or its rollout strategy.",
	Explanation: "The registry's operator takes a ReadWriteMany claim, or a ReadWriteOnce claim with one replica and the Recreate " +
		"strategy. Otherwise it reports an error and leaves the Deployment as it is, so the registry keeps running and a new " +
		"node selector never takes effect. It checks only when the storage changes. If the replicas or the strategy were " +
		"changed later, the next rollout stalls instead, because the volume cannot be attached to two nodes.\n\n" +
		"It is a warning in that case if the volume is NFS, which any number of nodes can mount.",
}

func registryStorageRefused(c *check) {
	for _, in := range c.instances {
		// A registry that is removed has no workload.
		if in.Name != "registry" || !c.readable(in) || in.Unmanaged || len(in.PlacementFields[0].Workloads) == 0 {
			continue
		}
		var config registryv1.Config
		if err := edit.Convert(in.Object, &config); err != nil {
			c.skip("the registry's Config cannot be read: " + err.Error())
		} else if config.Spec.Storage.PVC != nil {
			c.checkRegistryClaim(in.Ref(), in.PlacementFields[0].Workloads[0].Namespace, &config)
		}
	}
}

func (c *check) checkRegistryClaim(config cluster.Ref, namespace string, view *registryv1.Config) {
	const (
		recreate = string(appsv1.RecreateDeploymentStrategyType)
		outcome  = "Its operator refuses that, and passes on no change to the registry until it is corrected."
	)
	spec := view.Spec
	name := cmp.Or(spec.Storage.PVC.Claim, "image-registry-storage")
	claim := cluster.Get[*corev1.PersistentVolumeClaim](c.Snapshot, cluster.PersistentVolumeClaims, namespace, name)
	switch {
	case claim == nil:
		// The operator creates the claim if the Config names none.
		if c.seesIn(namespace, cluster.PersistentVolumeClaims) && spec.Storage.PVC.Claim != "" {
			c.report(config, fmt.Sprintf("Its claim %s does not exist. %s", name, outcome), lines("Create the claim, or name another:", ocOn("edit", config)))
		}
	case slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany):
	case !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOnce):
		c.report(config, fmt.Sprintf("Its claim %s is neither ReadWriteMany nor ReadWriteOnce. %s", name, outcome),
			lines("Copy the images to a claim that is, and name that one:", ocOn("edit", config)))
	case spec.Replicas > 1 || spec.RolloutStrategy != recreate:
		severity, consequence := finding.Error, outcome
		if accepted := view.Status.Storage.PVC; accepted != nil && accepted.Claim == name {
			consequence = "A rollout to other nodes stalls, because the volume cannot be attached to two at once."
			if pv := c.boundVolume(claim); pv != nil && pv.Spec.NFS != nil {
				severity, consequence = finding.Warning, "That works on NFS, but its operator will refuse it when it next sets up the storage."
			}
		}
		c.reportAs(severity, config, fmt.Sprintf("Its claim %s is ReadWriteOnce, which allows only one replica and the Recreate strategy, but it has replicas: %d and rolloutStrategy: %s. %s",
			name, spec.Replicas, cmp.Or(spec.RolloutStrategy, string(appsv1.RollingUpdateDeploymentStrategyType)), consequence),
			lines("First move the images to ReadWriteMany or object storage, or else run one replica:",
				ocPatch(config, nested(map[string]any{"replicas": min(spec.Replicas, 1), "rolloutStrategy": recreate}, "spec"))))
	}
}
