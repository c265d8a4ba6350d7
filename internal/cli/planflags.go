package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	planrule "github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/planner"
)

// planFlags say what to plan. The commands plan, apply and render share them.
type planFlags struct {
	input
	replicas     int32
	instanceType string
	nodes        []string
	until        plan.Stage
	scopeFlags
}

// layoutFlagNames are the flags that decide the state that a plan leads to. A saved plan already holds their values.
var layoutFlagNames = []string{"filename", "replicas", "instance-type", "nodes", "accept"}

// scopeFlags are --only and --accept, which the revert command also has.
type scopeFlags struct {
	only, accept []string
}

func (f *planFlags) addPlanFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.addLayoutFlag(cmd, "read the layout from `FILE`, or - for standard input")
	flags.Int32Var(&f.replicas, "replicas", 0, "run `N` infra machines, spread over the zones; the default for a new pool is 3")
	flags.StringVar(&f.instanceType, "instance-type", "", "use this instance `TYPE` for the infra machines, instead of the smallest that is large enough")
	flags.StringSliceVar(&f.nodes, "nodes", nil, "turn these existing `NODES` into infra nodes, and create no machines")
	enumFlag[plan.Stage]{&f.until, plan.Stages()}.add(cmd, "until", "", "stop after `STAGE`")
	f.addScopeFlags(cmd)
	f.addUsageFlags(cmd, allWorkloads)
	for _, name := range []string{"replicas", "instance-type", "nodes"} {
		completeWith(cmd, name, nil)
	}
}

func (s *scopeFlags) addScopeFlags(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&s.only, "only", nil, "move only these `COMPONENTS`, such as registry or router/default")
	components := lists.Map(component.Catalog(), func(c component.Component) string { return c.Name })
	completeWith(cmd, "only", components)
	addAcceptFlag(cmd, &s.accept)
}

func addAcceptFlag(cmd *cobra.Command, accept *[]string) {
	cmd.Flags().StringSliceVar(accept, "accept", nil, "accept a `RISK` that blocks the plan: RULE, or RULE:NAME for one object; can be repeated")
	completeWith(cmd, "accept", planrule.Risks())
}

func (f *planFlags) validate(cmd *cobra.Command) error {
	if cmd.Flags().Changed("replicas") && f.replicas < 1 {
		return usagef("--replicas must be at least 1")
	}
	return cmp.Or(
		forbidTogether(cmd, "filename", "set it in the layout, under spec.pools", "replicas", "instance-type", "nodes"),
		forbidTogether(cmd, "nodes", "existing nodes keep their number and size", "replicas", "instance-type"))
}

// options converts the flags. The caller sets the Layout, once it has been read.
func (f *planFlags) options() planner.Options {
	o := planner.Options{
		InstanceType: f.instanceType, Nodes: splitNames(f.nodes, "node/"),
		Until: f.until, Only: splitNames(f.only, ""), Accept: splitNames(f.accept, ""),
	}
	if f.replicas > 0 {
		o.Replicas = &f.replicas
	}
	return o
}
