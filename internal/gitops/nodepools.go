package gitops

import (
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/plan"
)

// NodePoolsFile has the NodePools of a hosted cluster. It is not in the kustomization, which is for the hosted cluster itself.
const NodePoolsFile = "management/nodepools.yaml"

// addNodePools renders the NodePools that oc-infra creates. Call it after addKustomization, which would otherwise list the file.
func (c *collector) addNodePools() error {
	var objects []any
	for _, o := range cluster.OwnNodePools(c.plan.After) {
		if !slices.ContainsFunc(c.plan.Pools, func(p plan.Pool) bool { return slices.Contains(p.NodePools, o.GetName()) }) {
			continue
		}
		err := c.copyFields(o, waveMachines, created, createdLabelPath, writtenOnPath, poolSpecPath, edit.At("spec"))
		if err != nil {
			return err
		}
		m := c.find(cluster.RefOf(o))
		if err := c.out.checkCredentials(NodePoolsFile, m, c.plan.Before.Origin()); err != nil {
			return err
		}
		// A later render may remove this file. If Argo CD syncs it, that must not delete the NodePools and their nodes.
		m.annotate(cluster.SyncOptionsAnnotation, "Prune=false,Delete=false")
		objects = append(objects, m.Object)
	}
	if len(objects) == 0 {
		return nil
	}
	return c.out.add(NodePoolsFile, "These NodePools are for the management cluster. Create them there, and wait for their nodes, before\n"+
		"you sync the other files to the hosted cluster. To resize or remove one, run oc infra apply, and then render again.", objects...)
}
