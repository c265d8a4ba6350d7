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
	"github.com/infranodes/oc-infra/internal/openshift3"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/planner"
)

type explainOptions struct {
	input
	output format
}

func (a *app) explainCommand() *cobra.Command {
	var o explainOptions
	cmd := &cobra.Command{
		Use:   "explain [RULE | pod/NAME | node/NAME]",
		Short: "Explain a rule, or why a pod or a node is where or what it is",
		Long: `Explain a rule; or why a pod is, is not or could be on an infra node; or why a node is billable
or exempt. With no argument, list the rules. Rules need no cluster.

A pod is looked for in every namespace, unless you name one with -n.`,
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
		ValidArgsFunction: completeSubjects,
		// As with kubectl, "pod NAME" is "pod/NAME".
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(a, cmd, strings.Join(args, "/")) },
	}
	o.addLayoutFlag(cmd, exemptionsUsage)
	o.addFromFlag(cmd)
	o.output.addFlag(cmd)
	return cmd
}

func rules() []finding.Rule { return slices.Concat(audit.Rules(), planner.Rules(), openshift3.Rules()) }

func completeSubjects(_ *cobra.Command, args []string, _ string) (subjects []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		for _, rule := range rules() {
			subjects = append(subjects, cobra.CompletionWithDesc(rule.Name, rule.Summary))
		}
	}
	return subjects, cobra.ShellCompDirectiveNoFileComp
}

func (o *explainOptions) run(a *app, cmd *cobra.Command, subject string) error {
	kind, name, isObject := strings.Cut(subject, "/")
	if !isObject {
		return o.rule(a, subject)
	}
	kind = strings.ToLower(kind)
	isPod := slices.Contains([]string{"pod", "pods", "po"}, kind)
	if name == "" || !isPod && !slices.Contains([]string{"node", "nodes", "no"}, kind) {
		return usagef("cannot explain %q: name a rule, pod/NAME or node/NAME", subject)
	}
	st, err := a.read(cmd, o.input)
	if err != nil {
		return err
	}
	var e explain.Explanation
	if !isPod && st.openshift3 != nil {
		e, err = st.openshift3.Explain(name)
	} else if !isPod {
		e, err = explain.Node(st.snapshot, st.layout, name)
	} else if pod, findErr := findPod(st.snapshot, *a.connection.Namespace, name); findErr != nil {
		return findErr
	} else {
		e, err = explain.Pod(st.snapshot, st.layout, pod.Namespace, pod.Name)
	}
	switch {
	case err != nil:
		return err
	case o.output != formatText:
		return a.encode(o.output, e)
	}
	return a.stdout.Explanation(e)
}

// findPod takes NAME or, as findings print it, NAMESPACE/NAME.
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
	return cluster.Ref{}, fmt.Errorf("there is no pod %q in any namespace%s", name, suggestion(name, phrase.Names(s.Objects(cluster.Pods))))
}

// rule explains the named rule or, given "", lists them all.
func (o *explainOptions) rule(a *app, name string) error {
	all := rules()
	if name == "" {
		if o.output != formatText {
			return a.encode(o.output, map[string]any{"rules": all})
		}
		return a.stdout.Rules(all)
	}
	var known []string
	for _, rule := range all {
		switch {
		case rule.Name != name:
			known = append(known, rule.Name)
		case o.output != formatText:
			return a.encode(o.output, rule)
		default:
			return a.stdout.Rule(rule)
		}
	}
	if near := suggestion(name, known); near != "" {
		return usagef("there is no rule %q%s", name, near)
	}
	return usagef("there is no rule %q; for an object, write pod/NAME or node/NAME", name)
}
