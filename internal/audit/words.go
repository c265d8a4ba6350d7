package audit

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// lines builds a fix: prose first, then each command on a line of its own.
func lines(parts ...string) string { return strings.Join(parts, "\n") }

func oc(words ...string) string { return phrase.Command(append([]string{"oc"}, words...)...) }

// byTool returns a fix that runs oc infra, after an optional line of prose, on a cluster that it may change.
func (s *subject) byTool(prose string, args ...string) string {
	return s.unlessManaged(strings.TrimSpace(lines(prose, oc(append([]string{"infra"}, args...)...))))
}

// managed reports whether the infra nodes are Red Hat's to change.
func (s *subject) managed() bool {
	service := s.Topology().Service
	return service == cluster.ROSA || service == cluster.OSD
}

// unlessManaged returns a fix that changes the infra nodes, if the cluster's owner may.
func (s *subject) unlessManaged(fix string) string {
	if s.managed() {
		return fmt.Sprintf("Red Hat manages the infra nodes of %s: open a support case.", s.Topology().Service)
	}
	return fix
}

// ocOn returns a command on one object. The group is spelled out wherever a kind alone could mean another's.
func ocOn(verb string, object cluster.Ref, words ...string) string {
	kind := strings.ToLower(object.Kind)
	if group := object.GroupKind().Group; strings.Contains(group, ".") {
		kind += "." + group
	}
	command := strings.Fields(verb)
	if object.Namespace != "" {
		command = append([]string{"-n", object.Namespace}, command...)
	}
	return oc(slices.Concat(command, []string{kind + "/" + object.Name}, words)...)
}

func ocPatch(object cluster.Ref, patch any) string {
	text, _ := json.Marshal(patch) // Patches hold nothing that can fail to marshal.
	return ocOn("patch", object, "--type", "merge", "-p", string(text))
}

// nested returns {a: {b: value}} for the path a, b.
func nested(value any, path ...string) any {
	for _, key := range slices.Backward(path) {
		value = map[string]any{key: value}
	}
	return value
}

func nodeNames(nodes []*corev1.Node) string { return phrase.Some(phrase.Names(nodes)) }

// joinSome joins the first few of what may be many clauses or sentences, and counts the rest.
func joinSome(items []string, separator string) string {
	const shown = 4
	if len(items) > shown+1 {
		items = append(items[:shown:shown], fmt.Sprintf("and %d more", len(items)-shown))
	}
	return strings.Join(items, separator)
}

// capital makes a clause of our own, which starts with an ASCII word, the start of a sentence.
func capital(clause string) string {
	first := min(1, len(clause))
	return strings.ToUpper(clause[:first]) + clause[first:]
}

func agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}
