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

// Check returns the faults that version v finds in a config, in the order of
// their lines. A version that is nil, or newer than this package knows, may
// have keys and values that we have not heard of, so those are not reported.
func Check(scope Scope, text string, v *version.Version) []Problem {
	c := checker{scope: scope, release: releaseOf(v), product: "OpenShift"}
	if v != nil {
		c.product = fmt.Sprintf("OpenShift %d.%d", v.Major(), v.Minor())
	}
	doc, err := yamldoc.Parse(text)
	if err != nil {
		return []Problem{c.syntax(err)}
	}
	c.root, _ = doc.Get()
	if scope == UserWorkload && c.release >= refusesKeys && c.release <= newest && isNull(text) {
		// The operator decodes null into its pointer to the config, and then follows that pointer.
		return []Problem{{
			Line: 1, Cause: WrongType, Effect: Refused, Fix: `Remove its comments. If it has no settings, make it "{}".`,
			Message: "the config has comments or other text but no setting; the monitoring operator of " + c.product + " crashes on it",
		}}
	}
	c.value(place{}, configs[scope], doc.Root(), c.root)
	slices.SortStableFunc(c.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return c.problems
}

// isNull reports whether a text that is not empty means null, as one with only comments does. yamldoc reads that as {}.
func isNull(text string) bool {
	var value any
	return text != "" && yaml.Unmarshal([]byte(text), &value) == nil && value == nil
}

// Obsolete returns, sorted, the top-level keys of the components that version v
// no longer has. It returns none for a nil version.
func Obsolete(scope Scope, v *version.Version) []string {
	if scope != Platform || v == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(retired)), func(key string) bool {
		return releaseOf(v) < retired[key].since
	})
}

type checker struct {
	scope   Scope
	release release
	product string
	// root is the whole config.
	root     any
	problems []Problem
}

type place struct {
	path []string
	line int
}

func (p place) child(name string, line int) place {
	return place{append(slices.Clone(p.path), name), line}
}

// report adds a problem. lenient says what a version that carries on does.
func (c *checker) report(at place, cause Cause, effect Effect, fault, lenient, fix string) {
	outcome := map[Effect]string{
		Ignored:       lenient,
		BlocksUpgrade: lenient + ", but will not upgrade",
		Degrades:      "cannot update that component",
		Refused:       "refuses the whole config",
	}[effect]
	c.problems = append(c.problems, Problem{
		Path: at.path, Line: at.line, Cause: cause, Effect: effect, Fix: fix,
		Message: fmt.Sprintf("line %d: %s %s; %s %s", at.line, pathText(at.path), fault, c.product, outcome),
	})
}

func (c *checker) syntax(err error) Problem {
	p := Problem{
		Cause: Syntax, Effect: Refused, Fix: "Correct the YAML at or just after that line.",
		Message: fmt.Sprintf("%v; %s refuses the whole config", err, c.product),
	}
	if parseErr, ok := errors.AsType[*yamldoc.ParseError](err); ok {
		p.Line = parseErr.Line
	}
	if errors.Is(err, yamldoc.ErrSecondDocument) {
		p.Effect, p.Fix = Ignored, `Join the documents by removing the "---", or remove the second.`
		p.Message = fmt.Sprintf("%v; %s reads only the first", err, c.product)
	}
	return p
}

// value checks a node, which means value, against its shape.
func (c *checker) value(at place, s shape, n *yaml.Node, value any) {
	if value != nil && s.kind != anyKind && !s.kind.holds(value) {
		c.wrongType(at, s, value)
		s = anything // duplicate keys are still faults
	}
	if value != nil && s.validate != nil && c.release <= newest {
		s.validate(c, at, value)
	}
	switch value := value.(type) {
	case map[string]any:
		c.mapping(at, s, n, value)
	case []any:
		// The lengths differ only where two keys become one in JSON.
		items := cmp.Or(n.Alias, n).Content
		for i, item := range items[:min(len(items), len(value))] {
			c.value(at.child(fmt.Sprintf("[%d]", i), item.Line), *cmp.Or(s.elem, &anything), item, value[i])
		}
	}
}

func (c *checker) wrongType(at place, s shape, value any) {
	fault := "must be " + string(s.kind)
	switch value.(type) {
	case bool, int64, float64:
		if s.kind == stringKind && !s.embedded {
			c.report(at, WrongType, c.release.stricter(refusesKeys, refusesSloppy), fault, "converts it", "Put the value in quotes.")
			if s.validate != nil && c.release < refusesSloppy {
				s.validate(c, at, fmt.Sprint(value))
			}
			return
		}
	}
	c.report(at, WrongType, Refused, fault, "", "Make it "+string(s.kind)+".")
}

func (c *checker) mapping(at place, s shape, n *yaml.Node, values map[string]any) {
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
		if loser, twice := overridden[e.Name]; twice {
			c.duplicate(here, e, loser)
		}
		if slices.Contains(s.reserved, e.Name) && c.release >= warnsOfReserved {
			c.report(here, Unknown, c.release.stricter(warnsOfReserved, refusesReserved),
				"is a reserved label name", "accepts it", "Give the label another name.")
		}
		child := *cmp.Or(s.elem, &anything)
		if s.fields != nil {
			child = c.key(here, s.fields, values[e.Name])
		}
		c.value(here, child, e.Value, values[e.Name])
	}
}

func (c *checker) duplicate(at place, winner, loser yamldoc.Entry) {
	fault := fmt.Sprintf("is also set on line %d", loser.Key.Line)
	fix := "Join the two into one."
	if winner.Merged || loser.Merged {
		fault += `, and a key that "<<" merges in cannot be overridden`
		fix = `Write out the merged keys in place of the "<<", each once.`
	}
	c.report(at, Duplicate, c.release.stricter(warnsOfKeys, refusesKeys), fault, "uses only this one", fix)
}

// key checks the last key of a path and returns the shape of its value.
func (c *checker) key(at place, known fields, value any) shape {
	written := at.path[len(at.path)-1]
	name, listed := known.spelling(written)
	s := known[name]
	exists := listed && s.existsIn(c.release)
	effect := c.release.stricter(warnsOfKeys, refusesKeys)

	if end, ok := retired[name]; ok && c.scope == Platform && len(at.path) == 1 && c.release >= end.since {
		if exists {
			effect = Ignored
		}
		if exists && value != nil {
			effect = c.release.stricter(end.blocks, never)
		}
		c.report(at, ObsoleteKey, effect, "is for a component that was removed in "+end.since.String(), "ignores it", end.fix)
	} else if !exists {
		c.unknown(at, known, effect)
	}
	if !exists {
		return anything
	}
	if name != written {
		c.report(at, WrongCase, c.release.stricter(refusesKeys, refusesSloppy),
			"is in the wrong case", "reads it as "+name, "Spell it "+name+".")
	}
	return s
}

func (c *checker) unknown(at place, known fields, effect Effect) {
	written := at.path[len(at.path)-1]
	name, listed := known.spelling(written)
	switch s := known[name]; {
	case listed && c.release < s.since:
		c.report(at, Unknown, effect, "is a setting only from "+s.since.String(), "ignores it", "Remove it until the cluster runs "+s.since.String()+".")
	case listed:
		c.report(at, ObsoleteKey, effect, "was removed in "+s.gone.String(), "ignores it", "Remove it.")
	case c.release <= newest:
		c.report(at, Unknown, effect, "is not a known setting", "ignores it", c.suggest(at.path, known))
	}
}

// spelling returns the listed key that differs from name in case at most.
func (f fields) spelling(name string) (string, bool) {
	for key := range f {
		if strings.EqualFold(key, name) {
			return key, true
		}
	}
	return "", false
}
