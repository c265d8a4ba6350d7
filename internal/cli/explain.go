package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/explain"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/inspect"
	"github.com/infranodes/oc-infra/internal/openshift3"
	"github.com/infranodes/oc-infra/internal/phrase"
	planrule "github.com/infranodes/oc-infra/internal/plan/rule"
)

type explainOptions struct {
	input
	output format
}

func (a *app) explainCommand() *cobra.Command {
	var o explainOptions
	cmd := &cobra.Command{
		Use:   "explain [RULE | pod/NAME | node/NAME]",
		Short: "Explain a rule, a pod's placement or a node's subscription",
		Long: `For a rule, explain what it checks and why. For a pod, explain why it does or does not run on an
infra node. For a node, explain why it is billable or exempt. Without an argument, list the rules.

Explaining a rule needs no cluster. A pod is searched for in every namespace, unless you give -n.`,
		Example: `  # What does this finding mean?
  oc infra explain app-on-infra

  # Why is this pod not on an infra node?
  oc infra explain pod/prometheus-k8s-0

  # Why does this node need a subscription?
  oc infra explain node/infra-1.example.com`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 2 || len(args) == 2 && strings.Contains(args[0], "/") {
				return usagef("explain takes one rule, pod or node at a time")
			}
			return nil
		},
		ValidArgsFunction: completeRules,
		// As with kubectl, "pod NAME" is "pod/NAME".
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(a, cmd, strings.Join(args, "/")) },
	}
	o.addLayoutFlag(cmd, exemptionsUsage)
	o.addFromFlag(cmd)
	o.output.addFlag(cmd)
	return cmd
}

func allRules() []finding.Rule {
	return slices.Concat(audit.Rules(), planrule.All(), openshift3.Rules())
}

func completeRules(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		for _, rule := range allRules() {
			names = append(names, cobra.CompletionWithDesc(rule.Name, rule.Summary))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (o *explainOptions) run(a *app, cmd *cobra.Command, subject string) error {
	kind, name, isObject := strings.Cut(subject, "/")
	if !isObject {
		return o.explainRule(a, subject)
	}
	kind = strings.ToLower(kind)
	isPod := slices.Contains([]string{"pod", "pods", "po"}, kind)
	if name == "" || !isPod && !slices.Contains([]string{"node", "nodes", "no"}, kind) {
		return usagef("cannot explain %q: name a rule, pod/NAME or node/NAME", subject)
	}
	c, err := a.read(cmd, o.input)
	if err != nil {
		return err
	}
	var e explain.Explanation
	if isPod {
		e, err = c.explainPod(*a.kubeconfig.Namespace, name)
	} else {
		e, err = c.explainNode(name)
	}
	if err != nil {
		return err
	}
	e.Findings = a.suggest.findings(e.Findings)
	return printAs(a, o.output, e, a.stdout.Explanation)
}

func (st *clusterState) explainNode(name string) (explain.Explanation, error) {
	return st.withCheckedCommands(explain.Node(st.snapshot, st.layout, name))
}

func (st *clusterState) explainPod(namespace, name string) (explain.Explanation, error) {
	pod, err := findPod(st.snapshot, namespace, name)
	if err != nil {
		return explain.Explanation{}, err
	}
	return st.withCheckedCommands(explain.Pod(st.snapshot, st.layout, pod.Namespace, pod.Name))
}

func (st *clusterState) withCheckedCommands(e explain.Explanation, err error) (explain.Explanation, error) {
	e.Findings = inspect.CheckApplyCommands(st.snapshot, st.givenLayout, e.Findings)
	return e, err
}

// findPod accepts NAME, or NAMESPACE/NAME as findings print it.
func findPod(s *cluster.Snapshot, namespace, name string) (cluster.Ref, error) {
	if before, after, ok := strings.Cut(name, "/"); ok {
		namespace, name = before, after
	}
	if namespace != "" {
		return cluster.Pods.Ref(namespace, name), nil
	}
	var namespaces []string
	for _, pod := range s.Objects(cluster.Pods) {
		if pod.GetName() == name {
			namespaces = append(namespaces, pod.GetNamespace())
		}
	}
	switch unseen := s.Unseen(cluster.Pods, ""); {
	case len(namespaces) == 1:
		return cluster.Pods.Ref(namespaces[0], name), nil
	case len(namespaces) > 1:
		return cluster.Ref{}, fmt.Errorf("there is a pod %q in %s: choose one with -n", name, phrase.Some(namespaces))
	case unseen != "":
		return cluster.Ref{}, fmt.Errorf("cannot find pod %q: %s", name, unseen)
	}
	known := phrase.Names(s.Objects(cluster.Pods))
	return cluster.Ref{}, fmt.Errorf("there is no pod %q in any namespace%s", name, phrase.DidYouMean(name, known))
}

// explainRule explains the named rule. If the name is empty, it lists all rules.
func (o *explainOptions) explainRule(a *app, name string) error {
	rules := allRules()
	if name == "" && o.output == formatText {
		return a.stdout.Rules(rules)
	} else if name == "" {
		return a.encode(o.output, map[string]any{"rules": rules})
	}
	var known []string
	for _, rule := range rules {
		if rule.Name == name {
			return printAs(a, o.output, rule, a.stdout.Rule)
		}
		known = append(known, rule.Name)
	}
	if near := phrase.DidYouMean(name, known); near != "" {
		return usagef("there is no rule %q%s", name, near)
	}
	return usagef("there is no rule %q; for an object, write pod/NAME or node/NAME", name)
}
