package audit

import (
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
)

// offering says whether the cluster is a managed service, which limits what its administrator may change.
type offering cluster.Topology

// isManaged reports whether only Red Hat may change the infra nodes.
func (o offering) isManaged() bool { return o.Service == cluster.ROSA || o.Service == cluster.OSD }

// unlessManaged returns the given fix, which changes the infra nodes. If only Red Hat may change them, it returns advice to
// open a support case instead.
func (o offering) unlessManaged(fix finding.Fix) finding.Fix {
	if o.isManaged() {
		return finding.Advicef("Red Hat manages the infra nodes of %s. Open a support case.", o.Service)
	}
	return fix
}

// ocInfraFix returns an instruction followed by an oc infra command. On a managed cluster, it refers to Red Hat instead.
func (o offering) ocInfraFix(instruction string, args ...string) finding.Fix {
	return o.unlessManaged(advise(instruction, oc(append([]string{"infra"}, args...)...)))
}

// isCustomerWorkload reports whether a managed service keeps the instance on the workers. Red Hat's infra nodes run only
// the default router, the registry and platform monitoring, and a cluster with a hosted control plane has no infra nodes.
func (o offering) isCustomerWorkload(in instance) bool {
	return o.isManaged() &&
		(o.Shape == cluster.Hosted || !slices.ContainsFunc([]string{"router/default", "registry", "monitoring/platform"}, in.Is))
}
