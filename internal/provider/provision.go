package provider

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/pool"
)

// MaxProvisioningTime is how long a Machine may take to get a node. Bare metal is the slowest.
const MaxProvisioningTime = 2 * time.Hour

// ReportSizeUnknown reports that the resources of a planned node could not be predicted, and clears the node's capacity. size
// describes the machine's size, and may be "".
func ReportSizeUnknown(ph *draft.Phase, p *pool.Pool, n *corev1.Node, size string) {
	n.Status.Capacity = nil // The capacity was copied from a node of another size, so the audit must not use it.
	size = cmp.Or(size, "its machines")
	ph.Report(rule.MachineSizeUnknown.On(cluster.Ref{Kind: "Pool", Name: p.Name},
		fmt.Sprintf("The CPUs and memory of %s are not known, so the forecast could not check that the pods fit on the new machines.", size),
		finding.Advice("Check the size against your provider's list. `oc infra apply --until nodes` creates the machines and "+
			"moves nothing, and the next plan uses their real size.")))
}

// UnlabeledPool returns a pool without labels or taints that has the name recorded on a node group. It is for modelling the
// replacement of one node, which gets only the labels and taints that its node group has.
func UnlabeledPool(group metav1.Object) *pool.Pool {
	return &pool.Pool{Pool: v1alpha1.Pool{Name: cmp.Or(pool.RecordedPoolName(group), pool.DefaultName)}}
}
