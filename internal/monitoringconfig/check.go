package monitoringconfig

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// Check returns the problems that OpenShift version v has with a config, ordered by line. If v is nil or newer than this
// package knows, unknown keys and values are not reported, because that version may accept them.
func Check(scope Scope, text string, v *version.Version) []Problem {
	c := checker{scope: scope, release: releaseOf(v), product: "OpenShift"}
	if v != nil {
		c.product = fmt.Sprintf("OpenShift %d.%d", v.Major(), v.Minor())
	}
	doc, err := yamldoc.Parse(text)
	if err != nil {
		return []Problem{c.syntaxProblem(err)}
	}
	c.root, _ = doc.Get()
	if scope == UserWorkload && c.release >= refusesKeys && c.release <= newestKnown && isNull(text) {
		// The operator decodes null into its config pointer, and then dereferences the nil pointer.
		return []Problem{{
			Line: 1, Cause: WrongType, Effect: Refused, Fix: `Remove its comments. If it has no settings, make it "{}".`,
			Message: "the config has comments or other text but no setting; " +
				"the monitoring operator of " + c.product + " crashes on it",
		}}
	}
	c.checkValue(location{}, configs[scope], doc.Root(), c.root)
	slices.SortStableFunc(c.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return c.problems
}

// isNull reports whether non-empty text parses as null, for example if it has only comments. yamldoc parses that as {}.
func isNull(text string) bool {
	var value any
	return text != "" && yaml.Unmarshal([]byte(text), &value) == nil && value == nil
}

// ObsoleteKeys returns the sorted top-level keys of the components that version v no longer has, or nil if v is nil.
func ObsoleteKeys(scope Scope, v *version.Version) []string {
	if scope != Platform || v == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(removedComponents)), func(key string) bool {
		return releaseOf(v) < removedComponents[key].since
	})
}

type checker struct {
	scope   Scope
	release release
	// product is how messages name the release, such as "OpenShift 4.18".
	product string
	// root is the whole decoded config.
	root     any
	problems []Problem
}

// location is the path and the line of a value in the config.
type location struct {
	path []string
	line int
}

func (l location) child(name string, line int) location {
	return location{path: append(slices.Clone(l.path), name), line: line}
}

// report adds a problem. The argument problem is a predicate about the key, such as "is out of range". ifAccepted says what
// the operator does with the value, such as "ignores it", and is used only for the effects Ignored and BlocksUpgrade.
func (c *checker) report(at location, cause Cause, effect Effect, problem, ifAccepted, fix string) {
	outcome := map[Effect]string{
		Ignored:       ifAccepted,
		BlocksUpgrade: ifAccepted + ", but will not upgrade",
		Degrades:      "cannot update that component",
		Refused:       "refuses the whole config",
	}[effect]
	c.problems = append(c.problems, Problem{
		Path: at.path, Line: at.line, Cause: cause, Effect: effect, Fix: fix,
		Message: fmt.Sprintf("line %d: %s %s; %s %s", at.line, pathText(at.path), problem, c.product, outcome),
	})
}

func (c *checker) syntaxProblem(err error) Problem {
	p := Problem{
		Cause: Syntax, Effect: Refused, Fix: "Correct the YAML at or just after that line.",
		Message: fmt.Sprintf("%v; %s refuses the whole config", err, c.product),
	}
	if parseErr, ok := errors.AsType[*yamldoc.ParseError](err); ok {
		p.Line = parseErr.Line
	}
	if errors.Is(err, yamldoc.ErrSecondDocument) {
		p.Effect = Ignored
		p.Fix = `Join the documents by removing the "---", or remove the second.`
		p.Message = fmt.Sprintf("%v; %s reads only the first", err, c.product)
	}
	return p
}

// checkValue checks a YAML node against its schema. The argument value is the node's decoded content.
func (c *checker) checkValue(at location, s schema, n *yaml.Node, value any) {
	if value != nil && s.kind != anyKind && !s.kind.matches(value) {
		c.reportWrongType(at, s, value)
		s = anything // Keep looking for duplicate keys inside the value.
	}
	if value != nil && s.validate != nil && c.release <= newestKnown {
		s.validate(c, at, value)
	}
	switch value := value.(type) {
	case map[string]any:
		c.checkMapping(at, s, n, value)
	case []any:
		// The node and the decoded list can differ in length if two YAML keys, such as 1 and '1', became the same JSON key.
		// The node then belongs to one key and the decoded value to the other.
		items := cmp.Or(n.Alias, n).Content
		for i, item := range items[:min(len(items), len(value))] {
			c.checkValue(at.child(fmt.Sprintf("[%d]", i), item.Line), s.element(), item, value[i])
		}
	}
}

func (c *checker) reportWrongType(at location, s schema, value any) {
	problem := "must be " + string(s.kind)
	switch value.(type) {
	case bool, int64, float64:
		// Older releases convert an unquoted boolean or number to a string.
		if s.kind == stringKind && !s.embedded {
			c.report(at, WrongType, c.release.effectOf(refusesKeys, refusesCaseAndQuotes), problem,
				"converts it", "Put the value in quotes.")
			if s.validate != nil && c.release < refusesCaseAndQuotes {
				s.validate(c, at, fmt.Sprint(value))
			}
			return
		}
	}
	c.report(at, WrongType, Refused, problem, "", "Make it "+string(s.kind)+".")
}

func (c *checker) checkMapping(at location, s schema, n *yaml.Node, values map[string]any) {
	entries := yamldoc.Entries(n)
	overridden := map[string]yamldoc.Entry{}
	for _, e := range entries {
		if e.Overridden {
			overridden[e.Name] = e
		}
	}
	for _, e := range entries {
		if e.Overridden {
			continue
		}
		here := at.child(e.Name, e.Key.Line)
		if other, twice := overridden[e.Name]; twice {
			c.reportDuplicate(here, e, other)
		}
		if slices.Contains(s.reserved, e.Name) && c.release >= blocksUpgradeOnReserved {
			c.report(here, Unknown, c.release.effectOf(blocksUpgradeOnReserved, refusesReserved),
				"is a reserved label name", "accepts it", "Give the label another name.")
		}
		child := s.element()
		if s.fields != nil {
			child = c.checkKey(here, s.fields, values[e.Name])
		}
		c.checkValue(here, child, e.Value, values[e.Name])
	}
}

func (c *checker) reportDuplicate(at location, effective, overridden yamldoc.Entry) {
	problem := fmt.Sprintf("is also set on line %d", overridden.Key.Line)
	fix := "Join the two into one."
	if effective.Merged || overridden.Merged {
		problem += `, and a key that "<<" merges in cannot be overridden`
		fix = `Write out the merged keys in place of the "<<", each once.`
	}
	c.report(at, Duplicate, c.release.effectOf(blocksUpgradeOnKeys, refusesKeys), problem, "uses only this one", fix)
}

// checkKey checks the last key of a path and returns the schema of its value.
func (c *checker) checkKey(at location, known fields, value any) schema {
	written := at.path[len(at.path)-1]
	name, listed := known.spelling(written)
	s := known[name]
	exists := listed && s.existsIn(c.release)
	effect := c.release.effectOf(blocksUpgradeOnKeys, refusesKeys)

	removed, isRemovable := removedComponents[name]
	switch {
	case isRemovable && c.scope == Platform && len(at.path) == 1 && c.release >= removed.since:
		// A release may still accept the key of a component that it no longer has.
		if exists && value == nil {
			effect = Ignored
		} else if exists {
			effect = c.release.effectOf(removed.blocksUpgradeFrom, never)
		}
		c.report(at, ObsoleteKey, effect, "is for a component that was removed in "+removed.since.String(), "ignores it", removed.fix)
	case !exists:
		c.reportUnknownKey(at, known, effect)
	}
	if !exists {
		return anything
	}
	if name != written {
		c.report(at, WrongCase, c.release.effectOf(refusesKeys, refusesCaseAndQuotes),
			"is in the wrong case", "reads it as "+name, "Spell it "+name+".")
	}
	return s
}

func (c *checker) reportUnknownKey(at location, known fields, effect Effect) {
	written := at.path[len(at.path)-1]
	name, listed := known.spelling(written)
	s := known[name]
	switch {
	case listed && c.release < s.since:
		c.report(at, Unknown, effect, "is a setting only from "+s.since.String(), "ignores it",
			"Remove it until the cluster runs "+s.since.String()+".")
	case listed:
		c.report(at, ObsoleteKey, effect, "was removed in "+s.removedIn.String(), "ignores it", "Remove it.")
	case c.release <= newestKnown:
		c.report(at, Unknown, effect, "is not a known setting", "ignores it", c.fixForUnknownKey(at.path, known))
	}
}

// spelling returns the known key that equals name, ignoring case.
func (f fields) spelling(name string) (string, bool) {
	for key := range f {
		if strings.EqualFold(key, name) {
			return key, true
		}
	}
	return "", false
}
