package planner

import (
	"fmt"

	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
)

var placementIgnored = finding.Rule{
	Name: "placement-ignored", Severity: finding.Error,
	Summary: "A component's operator would ignore the placement that the plan waits for.",
	Explanation: "The DNS operator keeps its DaemonSet as it is while the node selector and tolerations of the DNS object fit no " +
		"schedulable node, so a new toleration would not reach the DNS pods. The ingress operator stops updating a router whose node " +
		"selector has an expression other than In with one value, so a revert to such a selector would leave the router on the " +
		"infra nodes. The API server accepts both writes. Correct the selector first.",
}

// ignoredGate blocks the plan, because a run would wait for the operator until it timed out.
func (b *builder) ignoredGate(in component.Instance, r component.Rollout, reason string) Gate {
	ref := in.Ref()
	command := []string{"oc", "edit", in.Kind.GroupResource().String(), ref.Name}
	if ref.Namespace != "" {
		command = append(command, "-n", ref.Namespace)
	}
	fix := "Remove its node selector, or set one of plain labels that matches a schedulable node:\n" + phrase.Command(command...)
	b.raise(placementIgnored.On(ref, fmt.Sprintf("Its operator would not update %s, because %s.", r.Current.Ref(), reason), finding.Advice(fix)))
	return stuck("the operator of %s does not update %s, because %s", ref, r.Current.Ref(), reason).WithFix(fix)
}
