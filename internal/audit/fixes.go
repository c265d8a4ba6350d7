package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// advise returns a manual fix that consists of an instruction followed by commands.
func advise(instruction string, commands ...finding.Fix) finding.Fix {
	fix := finding.Advice(instruction)
	for _, command := range commands {
		fix = fix.Then(command)
	}
	return fix
}

func oc(args ...string) finding.Fix { return finding.Command(append([]string{"oc"}, args...)...) }

// ocOnNodes returns an oc command that takes node names after its verb.
func ocOnNodes(verb string, nodes []*corev1.Node, args ...string) finding.Fix {
	return oc(slices.Concat(strings.Fields(verb), phrase.Names(nodes), args)...)
}

// ocPatch returns the command that merges a value into the object at a path.
func ocPatch(object cluster.Ref, value any, path ...string) finding.Fix {
	for _, key := range slices.Backward(path) {
		value = map[string]any{key: value}
	}
	patch, _ := json.Marshal(value) // No caller passes a value that can fail to marshal.
	return finding.OC("patch", object, "--type", "merge", "-p", string(patch))
}

// editFix returns an instruction followed by the command that opens the object in an editor.
func editFix(object cluster.Ref, format string, args ...any) finding.Fix {
	return advise(fmt.Sprintf(format, args...), finding.OC("edit", object))
}

// applyFix offers oc infra apply with the given arguments. The fix is manual if the layout cannot be resolved against the
// cluster. Package inspect later checks that the command's plan is not blocked.
func applyFix(ctx *auditContext, summary string, args ...string) finding.Fix {
	command := oc(append([]string{"infra", "apply"}, args...)...)
	if ctx.Predicted || ctx.offering.isManaged() {
		return ctx.offering.unlessManaged(finding.Resolve(summary, command).Manual())
	}
	_, err := ctx.resolvedLayout()
	if _, noMachines := errors.AsType[*pool.NoMachinesError](err); noMachines && len(ctx.nodes.infra) == 0 {
		return chooseNodesFix
	}
	if err != nil {
		return resolveUnless("First correct the layout: "+phrase.EndSentence(err.Error()), summary, command)
	}
	return finding.Resolve(summary, command)
}
