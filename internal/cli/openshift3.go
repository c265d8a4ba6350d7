package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/explain"
	"github.com/infranodes/oc-infra/internal/openshift3"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

// openShift3Cluster implements the commands for OpenShift 3.
type openShift3Cluster struct {
	cluster *openshift3.Cluster
	// objects holds the dump in which the nodes were found, which may have pods too. It is nil for an inventory.
	objects *clusterState
}

func fromInventory(inv *inventory.Inventory, err error) (anyCluster, error) {
	if err != nil {
		return nil, fileError(err)
	}
	c, err := openshift3.FromInventory(inv)
	return openShift3Cluster{cluster: c}, err
}

func (c openShift3Cluster) warnings() []string { return c.cluster.Warnings() }

func (openShift3Cluster) checkCommand(cmd *cobra.Command) error {
	if !slices.Contains([]string{"status", "audit", "plan", "init", "explain"}, cmd.Name()) {
		return fmt.Errorf("%s is for OpenShift 4, but the input describes OpenShift 3; use plan to print the changes for this "+
			"cluster, or init to print a layout for its replacement", cmd.Name())
	}
	openShift4Flags := []string{
		"filename", "target-version", "replicas", "instance-type", "until", "only", "accept", "out", "selector", "prometheus-url",
	}
	for _, flag := range openShift4Flags {
		if cmd.Flags().Changed(flag) {
			return usagef("--%s is for OpenShift 4, but the input describes OpenShift 3", flag)
		}
	}
	return nil
}

func (c openShift3Cluster) audit(*version.Version) *result.Audit { return c.cluster.Audit() }

func (c openShift3Cluster) explainNode(name string) (explain.Explanation, error) {
	return c.cluster.ExplainNode(name)
}

func (c openShift3Cluster) explainPod(namespace, name string) (explain.Explanation, error) {
	if c.objects == nil {
		return explain.Explanation{}, errors.New("cannot explain a pod, because an inventory shows no pods")
	}
	return c.objects.explainPod(namespace, name)
}

func (c openShift3Cluster) printStatus(a *app, o *statusOptions) error {
	return printAs(a, o.output, c.cluster.Overview(), a.stdout.OpenShift3Status)
}

func (c openShift3Cluster) printLayout(a *app) error {
	return a.stdout.ReplacementLayout(c.cluster.ReplacementLayout())
}

func (c openShift3Cluster) runPlan(a *app, _ *cobra.Command, o *planOptions) error {
	if o.output == formatHTML || o.output == formatMarkdown {
		return usagef("a plan for OpenShift 3 has no HTML or Markdown page: use -o text, json or yaml")
	}
	p, err := c.cluster.Plan(o.options().Nodes)
	if err != nil {
		return err
	}
	p.Findings = a.suggest.planFindings(p.Findings)
	return cmp.Or(printAs(a, o.output, p, a.stdout.OpenShift3Plan), failIf(p.Blocked))
}
