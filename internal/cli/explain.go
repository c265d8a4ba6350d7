package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/config"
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
	output    format
	recursive bool
}

func (a *app) explainCommand() *cobra.Command {
	var o explainOptions
	cmd := &cobra.Command{
		Use:   "explain [RULE | pod/NAME | node/NAME | layout.FIELD]",
		Short: "Explain a rule, a pod's placement, a node's subscription or a field of the layout",
		Long: `For a rule, explain what it checks and why. For a pod, explain why it does or does not run on an
infra node. For a node, explain why it is billable or exempt. For a field of the layout, show its
documentation as oc explain does. Without an argument, list the rules.

Rules and fields need no cluster. A pod is searched for in every namespace, unless you give -n.`,
		Example: `  # What does this finding mean?
  oc infra explain app-on-infra

  # Why is this pod not on an infra node?
  oc infra explain pod/prometheus-k8s-0

  # Why does this node need a subscription?
  oc infra explain node/infra-1.example.com

  # What can a pool have?
  oc infra explain layout.spec.pools`,
		Annotations: annotatedWith(readsNamespace),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 2 || len(args) == 2 && strings.Contains(args[0], "/") {
				return usagef("explain takes one rule, pod, node or field at a time")
			}
			return nil
		},
		ValidArgsFunction: completeSubjects,
		// As with kubectl, "pod NAME" is "pod/NAME".
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(a, cmd, strings.Join(args, "/")) },
	}
	cmd.Flags().BoolVar(&o.recursive, "recursive", false, "for a field of the layout, list the fields inside it at every depth")
	o.addLayoutFlag(cmd, exemptionsUsage)
	o.addFromFlag(cmd)
	o.output.addFlag(cmd)
	return cmd
}

func allRules() []finding.Rule {
	return slices.Concat(audit.Rules(), planrule.All(), openshift3.Rules())
}

func completeSubjects(_ *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	parent := typed[:strings.LastIndex(typed, ".")+1]
	if path, isField := explain.LayoutPath(parent); isField && len(args) == 0 {
		field, _ := explain.LayoutField(config.CRD, path) // A wrong path has nothing to offer.
		for _, child := range field.Fields {
			names = append(names, parent+child.Name)
		}
		return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	if len(args) == 0 {
		names = append(names, cobra.CompletionWithDesc("layout", "The fields of the InfraLayout."))
		for _, rule := range allRules() {
			names = append(names, cobra.CompletionWithDesc(rule.Name, rule.Summary))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (o *explainOptions) run(a *app, cmd *cobra.Command, subject string) error {
	kind, name, isObject := strings.Cut(subject, "/")
	path, isField := explain.LayoutPath(subject)
	if isObject || !isField {
		warnUnused(a, cmd, "only the fields of the layout are nested", "recursive")
	}
	if !isObject {
		warnUnused(a, cmd, "only a pod or a node is read from a cluster", append(connectionFlags(cmd), "namespace", "from", "filename")...)
		if isField {
			return o.explainField(a, path)
		}
		return o.explainRule(a, subject)
	}
	isPod := isPodKind(kind)
	if name == "" || !isPod && !isNodeKind(kind) {
		return usagef("cannot explain %q: name a rule, pod/NAME or node/NAME", subject)
	}
	if !isPod {
		warnUnused(a, cmd, "a node has no namespace", "namespace")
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

// isPodKind and isNodeKind accept the spellings of a kind that oc accepts.
func isPodKind(word string) bool {
	return slices.Contains([]string{"pod", "pods", "po"}, strings.ToLower(word))
}

func isNodeKind(word string) bool {
	return slices.Contains([]string{"node", "nodes", "no"}, strings.ToLower(word))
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

// withCheckedCommands keeps an apply command in a fix only if the plan for that command would work.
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
	switch whyIncomplete := s.WhyIncomplete(cluster.Pods, ""); {
	case len(namespaces) == 1:
		return cluster.Pods.Ref(namespaces[0], name), nil
	case len(namespaces) > 1:
		return cluster.Ref{}, fmt.Errorf("there is a pod %q in %s: choose one with -n", name, phrase.ShortList(namespaces))
	case whyIncomplete != "":
		return cluster.Ref{}, fmt.Errorf("cannot find pod %q: %s", name, whyIncomplete)
	}
	known := phrase.Names(s.Objects(cluster.Pods))
	return cluster.Ref{}, fmt.Errorf("there is no pod %q in any namespace%s", name, phrase.DidYouMean(name, known))
}

func (o *explainOptions) explainField(a *app, path []string) error {
	field, err := explain.LayoutField(config.CRD, path)
	if err != nil {
		return usageError{err}
	}
	return printAs(a, o.output, field, func(f explain.Field) error { return a.stdout.Field(f, o.recursive) })
}

// explainRule explains the named rule. If the name is empty, it lists all rules.
func (o *explainOptions) explainRule(a *app, name string) error {
	rules := allRules()
	if name == "" && o.output == formatText {
		return a.stdout.Rules(rules)
	}
	if name == "" {
		return a.encode(o.output, map[string]any{"rules": rules})
	}
	var known []string
	for _, rule := range rules {
		if rule.Name == name {
			return printAs(a, o.output, rule, a.stdout.Rule)
		}
		known = append(known, rule.Name)
	}
	if suggestion := phrase.DidYouMean(name, known); suggestion != "" {
		return usagef("there is no rule %q%s", name, suggestion)
	}
	return usagef("there is no rule %q; for an object, write pod/NAME or node/NAME, and for a field, layout.FIELD", name)
}
