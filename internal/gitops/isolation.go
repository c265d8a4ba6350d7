package gitops

import (
	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

// addIsolation adds the objects, other than Nodes, that `isolation: NodeSelector` changes.
func (c *collector) addIsolation() error {
	s := c.plan.After
	if c.plan.Layout.Isolation != v1alpha1.IsolationNodeSelector {
		return nil
	}
	optOut := edit.Annotation(cluster.ProjectSelectorAnnotation)
	for _, ns := range s.Objects(cluster.Namespaces) {
		// Most OpenShift namespaces already override the default node selector. Render only those that oc-infra changed.
		record, _ := edit.RecordOf(ns) // The plan has already reported a damaged undo record.
		if _, changed := record.Find(optOut); changed || cluster.WasRendered(ns) {
			if err := c.copyFields(ns, waveAgents, fragment, optOut); err != nil {
				return err
			}
		}
	}
	for _, set := range s.MachineSets() {
		if err := c.copyFields(set, waveAppLabels, fragment, nodeLabelsPath.Child(cluster.RolePrefix+"app")); err != nil {
			return err
		}
	}
	if scheduler := s.Get(schedulerRef); scheduler != nil {
		return c.copyFields(scheduler, waveScheduler, fragment, edit.At("spec", "defaultNodeSelector"))
	}
	return nil
}

var schedulerRef = cluster.Schedulers.Ref("", "cluster")
