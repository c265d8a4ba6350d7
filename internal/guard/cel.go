package guard

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// exemptionAdvice ends each message of the policy.
const exemptionAdvice = " An infra node that runs an application needs a subscription. If the workload supports the" +
	" cluster itself, have it added to exemptWorkloads in the InfraLayout."

// celPodSpec returns a CEL expression for the pod spec of any matched kind. dyn() keeps the API server's type check from warning
// about the fields that some of the kinds lack.
func celPodSpec(object string) string {
	return fmt.Sprintf("request.kind.kind == 'Pod' ? dyn(%[1]s).spec : "+
		"request.kind.kind == 'CronJob' ? dyn(%[1]s).spec.jobTemplate.spec.template.spec : dyn(%[1]s).spec.template.spec", object)
}

// variables returns the policy's CEL variables. "admitted" is true for a pod that may run on an infra node.
func variables(workloads []string) []admissionv1.Variable {
	return []admissionv1.Variable{
		{Name: "spec", Expression: celPodSpec("object")},
		{Name: "before", Expression: "oldObject == null ? dyn({}) : (" + celPodSpec("oldObject") + ")"},
		{Name: "tolerations", Expression: "variables.spec.?tolerations.orValue([])"},
		{Name: "selector", Expression: "variables.spec.?nodeSelector.orValue({})"},
		{Name: "terms", Expression: "variables.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms.orValue([])"},
		{Name: "nodeName", Expression: "variables.spec.?nodeName.orValue('')"},
		{Name: "labels", Expression: "dyn(object).metadata.?labels.orValue({})"},
		{Name: "controllers", Expression: "dyn(object).metadata.?ownerReferences.orValue([]).filter(o, o.?controller.orValue(false))"},
		{Name: "agent", Expression: "variables.controllers.exists(o, o.kind == 'DaemonSet') || " +
			strconv.Quote(corev1.MirrorPodAnnotationKey) + " in dyn(object).metadata.?annotations.orValue({})"},
		// Catalog, must-gather and node debug pods start too soon after their creation to be added to the allow list first.
		{Name: "tool", Expression: "'olm.catalogSource' in variables.labels || size(variables.controllers) == 0 && (" +
			"variables.labels.?app.orValue('') == 'must-gather' || " +
			"variables.spec.?volumes.orValue([]).exists(v, has(v.hostPath) && v.hostPath.path == '/'))"},
		// The allow list also lacks the temporary namespaces of oc debug and oc adm must-gather, and the namespaces that an
		// upgrade adds while the oc-infra operator is down.
		{Name: "newPlatformNamespace", Expression: "dyn(namespaceObject).metadata.?annotations.orValue({}).exists(key, " +
			"key == 'oc.openshift.io/command' || key.startsWith('include.release.openshift.io/'))"},
		// A ReplicaSet, ReplicationController or Job is named after its workload plus a suffix, so try the name without it too.
		{Name: "names", Expression: "[dyn(object).metadata.name] + variables.controllers.map(o, o.name) + variables.controllers" +
			".filter(o, o.kind in ['ReplicaSet', 'ReplicationController', 'Job'] && o.name.contains('-'))" +
			".map(o, o.name.substring(0, o.name.lastIndexOf('-')))"},
		{Name: "exempt", Expression: "variables.names.exists(name, request.namespace + '/' + string(name) in " + celList(workloads) + ")"},
		{Name: "admitted", Expression: "variables.agent || variables.tool || variables.newPlatformNamespace || variables.exempt"},
	}
}

// validations returns the policy's rules. They allow an update that does not change the checked field, so that a pod that was
// admitted earlier can still be labeled and deleted.
func validations(protected protectedPools) []admissionv1.Validation {
	var rules []admissionv1.Validation
	for i, pool := range protected.tainted {
		taints := pool.taints
		toleratesAll := strings.Join(lists.Map(taints, celTolerates), " && ")
		rules = append(rules, admissionv1.Validation{
			Expression: "!(" + toleratesAll + " && " + celSelectsPool(i) + ") || " +
				"variables.tolerations == variables.before.?tolerations.orValue([]) || variables.admitted",
			Message: "The pod tolerates " + phrase.Taints(taints) + ", so it could run on an infra node. Remove that " +
				"toleration, give it the key of the taint that it is meant for, or select other nodes." + exemptionAdvice,
			Reason: new(metav1.StatusReasonForbidden),
		})
	}
	return append(rules, admissionv1.Validation{
		Expression: "!(variables.nodeName in " + celList(protected.nodes) + ") || " +
			"variables.nodeName == variables.before.?nodeName.orValue('') || variables.admitted",
		Message: "The pod's nodeName names an infra node. Remove nodeName and let the scheduler choose." + exemptionAdvice,
		Reason:  new(metav1.StatusReasonForbidden),
	})
}

// poolVariables returns two CEL variables for the tainted pool with index N: valuesN holds the pool's labelValues, and
// onAllN holds its keysOnAllNodes.
func poolVariables(protected protectedPools) (all []admissionv1.Variable) {
	for i, pool := range protected.tainted {
		var entries []string
		for _, key := range slices.Sorted(maps.Keys(pool.labelValues)) {
			entries = append(entries, strconv.Quote(key)+": "+celList(pool.labelValues[key]))
		}
		all = append(all,
			admissionv1.Variable{Name: fmt.Sprint("values", i), Expression: "dyn({" + strings.Join(entries, ", ") + "})"},
			admissionv1.Variable{Name: fmt.Sprint("onAll", i), Expression: "dyn(" + celList(pool.keysOnAllNodes) + ")"})
	}
	return all
}

// celSelectsPool returns taintedPool.isSelectedBy as a CEL expression, for the pool with this index.
func celSelectsPool(poolIndex int) string {
	return fmt.Sprintf("variables.selector.all(key, key in %[1]s && variables.selector[key] in %[1]s[key]) && "+
		"(size(variables.terms) == 0 || variables.terms.exists(term, term.?matchExpressions.orValue([]).all(e, "+
		"e.operator == 'In' ? e.key in %[1]s && %[1]s[e.key].exists(v, v in e.values) : "+
		"e.operator == 'NotIn' ? !(e.key in %[2]s) || %[1]s[e.key].exists(v, !(v in e.values)) : "+
		"e.operator == 'DoesNotExist' ? !(e.key in %[2]s) : e.key in %[1]s)))",
		fmt.Sprint("variables.values", poolIndex), fmt.Sprint("variables.onAll", poolIndex))
}

// celTolerates returns the scheduler's toleration check as a CEL expression. An empty key or effect matches every taint.
func celTolerates(taint corev1.Taint) string {
	return fmt.Sprintf("variables.tolerations.exists(t, t.?key.orValue('') in ['', %q] && t.?effect.orValue('') in ['', %q] && "+
		"(t.?operator.orValue('') == 'Exists' || t.?value.orValue('') == %q))", taint.Key, taint.Effect, taint.Value)
}

// celList returns a CEL list of strings. CEL accepts Go's string escapes.
func celList(items []string) string {
	return "[" + strings.Join(lists.Map(items, strconv.Quote), ", ") + "]"
}
