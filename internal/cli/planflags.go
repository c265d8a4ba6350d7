package cli

import (
	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
)

// planFlags say what to plan. Whatever plans a layout shares them.
type planFlags struct {
	input
	replicas     int32
	instanceType string
	nodes        []string
	until        plan.Stage
	scope
}

// planFlagNames are the flags that decide what a plan holds.
var planFlagNames = []string{"filename", "replicas", "instance-type", "nodes", "until", "only", "accept"}

// scope holds the flags that a revert has too.
type scope struct {
	only, accept []string
}

func (f *planFlags) addPlanFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.addLayoutFlag(cmd, "read the layout from `FILE`, or - for standard input")
	flags.Int32Var(&f.replicas, "replicas", 0, "have `N` infra machines, spread over the zones; a new pool gets 3")
	flags.StringVar(&f.instanceType, "instance-type", "", "give the infra machines this `TYPE`, and not the workers'")
	flags.StringSliceVar(&f.nodes, "nodes", nil, "turn these existing `NODES` into infra nodes, and create no machines")
	choice[plan.Stage]{&f.until, plan.Stages()}.add(cmd, "until", "", "stop after `STAGE`")
	f.addScopeFlags(cmd)
	for _, name := range []string{"replicas", "instance-type", "nodes"} {
		complete(cmd, name, nil)
	}
}

func (s *scope) addScopeFlags(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&s.only, "only", nil, "move only these `COMPONENTS`, such as registry or router/default")
	cmd.Flags().StringSliceVar(&s.accept, "accept", nil, "go ahead despite a `RISK`: RULE, or RULE:NAME for one object; repeatable")
	var components []string
	for _, c := range component.Catalog() {
		components = append(components, c.Name)
	}
	complete(cmd, "only", components)
	complete(cmd, "accept", riskNames())
}

func riskNames() []string {
	var risks []string
	for _, rule := range planner.Rules() {
		if rule.Risk {
			risks = append(risks, rule.Name)
		}
	}
	return risks
}

// options checks the flags. The Layout is left for the caller to read.
func (f *planFlags) options(cmd *cobra.Command) (planner.Options, error) {
	options := planner.Options{
		InstanceType: f.instanceType, Nodes: names(f.nodes, "node/"), Until: f.until, Only: names(f.only, ""), Accept: names(f.accept, ""),
	}
	if cmd.Flags().Changed("replicas") {
		if options.Replicas = &f.replicas; f.replicas < 1 {
			return options, usagef("--replicas must be at least 1")
		}
	}
	if err := exclude(cmd, "filename", "say it in the layout, under spec.pools", "replicas", "instance-type", "nodes"); err != nil {
		return options, err
	}
	return options, exclude(cmd, "nodes", "existing nodes are taken as they are", "replicas", "instance-type")
}
