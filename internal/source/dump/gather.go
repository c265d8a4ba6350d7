package dump

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source"
)

const (
	clusterDir    = "cluster-scoped-resources"
	namespacesDir = "namespaces"
)

// listedGroups are those that `oc adm inspect` stores as one list for each namespace it covers. A file for a single
// object of theirs is only something that an operator named as related, and says nothing of its siblings.
var listedGroups = sets.New("", "apps", "batch", "policy")

// alwaysGathered are resources that the default must-gather asks for, and that leave no trace when a cluster has none.
// The value is the namespace in which it asks, or "" for everywhere.
var alwaysGathered = map[string]string{
	"persistentvolumes":                                "",
	"storageclasses.storage.k8s.io":                    "",
	"csinodes.storage.k8s.io":                          "",
	"kubeletconfigs.machineconfiguration.openshift.io": "",
	"subscriptions.operators.coreos.com":               "",
	"machinesets.machine.openshift.io":                 cluster.MachineNamespace,
	"machines.machine.openshift.io":                    cluster.MachineNamespace,
	"ingresscontrollers.operator.openshift.io":         "openshift-ingress-operator",
}

// gather is one tree written by `oc adm must-gather` or `oc adm inspect`. A file's path says what it holds, so only
// the files of wanted kinds are ever opened.
type gather struct {
	tree
	root string
	// full is set for the output of the default must-gather image.
	full       bool
	startedAt  time.Time
	namespaces []string
	shelves    map[schema.GroupKind][]shelf
	all        []*file
}

// shelf is where a gather keeps one kind's objects of one namespace, or those of a cluster-scoped kind.
type shelf struct {
	namespace string
	files     []*file
	// whole means that the gather collected every such object.
	whole bool
}

// isGather tells a gather's root from, say, a Git repository that has a directory of namespaces.
func (t tree) isGather(dir string, entries []fs.DirEntry) bool {
	if has(entries, clusterDir) {
		return true
	}
	return has(entries, namespacesDir) && (has(entries, "timestamp") || slices.ContainsFunc(t.subdirs(path.Join(dir, namespacesDir)), func(namespace string) bool {
		return slices.ContainsFunc(t.subdirs(path.Join(dir, namespacesDir, namespace)), func(group string) bool {
			return group == "core" || strings.Contains(group, ".")
		})
	}))
}

func newGather(t tree, root string, kinds []cluster.Kind) *gather {
	g := &gather{tree: t, root: root, shelves: map[schema.GroupKind][]shelf{}}
	g.full = g.firstLine("version") == "openshift/must-gather"
	g.startedAt = parseTimestamp(g.firstLine("timestamp"))
	g.namespaces = t.subdirs(path.Join(root, namespacesDir))
	for _, kind := range kinds {
		for _, s := range g.findShelves(kind) {
			g.shelves[kind.GroupKind()] = append(g.shelves[kind.GroupKind()], s)
			g.all = append(g.all, s.files...)
		}
	}
	return g
}

func (g *gather) findShelves(kind cluster.Kind) []shelf {
	var shelves []shelf
	if !kind.Namespaced {
		shelves = append(shelves, g.findShelf(kind, "", path.Join(g.root, clusterDir)))
	}
	for _, namespace := range g.namespaces {
		dir := path.Join(g.root, namespacesDir, namespace)
		if kind.Namespaced && source.WantsFrom(kind, namespace) {
			shelves = append(shelves, g.findShelf(kind, namespace, dir))
		}
		if own := path.Join(dir, namespace+".yaml"); isNamespaces(kind) && g.exists(own) {
			shelves = append(shelves, shelf{namespace, []*file{g.gathered(own)}, true})
		}
	}
	return shelves
}

// findShelf prefers a kind's list, of which the files for single objects are duplicates.
func (g *gather) findShelf(kind cluster.Kind, namespace, dir string) shelf {
	var base string
	for _, resource := range resources(kind) {
		if base = path.Join(dir, cmp.Or(kind.Group, "core"), resource); g.exists(base + ".yaml") {
			return shelf{namespace, []*file{g.gathered(base + ".yaml")}, true}
		}
		if kind.Resource != "" || g.exists(base) {
			break
		}
	}
	s := shelf{namespace: namespace}
	entries, err := fs.ReadDir(g.fsys, base)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return shelf{namespace: namespace, files: []*file{g.failed(base, err)}}
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".yaml"); ok && !hidden(name) && source.Wants(kind, namespace, name) {
			s.files = append(s.files, g.gathered(path.Join(base, entry.Name())))
		}
	}
	if kind.GroupKind() == cluster.Pods.GroupKind() {
		for _, pod := range g.subdirs(path.Join(dir, "pods")) {
			if name := path.Join(dir, "pods", pod, pod+".yaml"); g.exists(name) {
				s.files = append(s.files, g.gathered(name))
			}
		}
	}
	incidental := isNamespaces(kind) || kind.Namespaced && listedGroups.Has(kind.Group)
	s.whole = len(entries) > 0 && !incidental
	return s
}

func (g *gather) gathered(name string) *file {
	f := g.file(name)
	f.origin = gathered
	return f
}

func (g *gather) files() []*file { return g.all }

func (g *gather) sight(kind cluster.Kind) cluster.KindCoverage {
	askedIn, asked := alwaysGathered[kind.GroupResource().String()]
	asked = asked && g.full
	complete := asked && askedIn == ""
	seen, broken := sets.New[string](), ""
	for _, s := range g.shelves[kind.GroupKind()] {
		switch i := slices.IndexFunc(s.files, func(f *file) bool { return f.err != nil }); {
		case i >= 0:
			broken = cmp.Or(broken, s.files[i].unreadable())
		case s.whole, asked && (askedIn == "" || askedIn == s.namespace):
			seen.Insert(s.namespace)
		case len(kind.Only) > 0:
			seen = seen.Union(namedPresent(kind, s.files))
		}
	}
	if broken == "" && (complete || seen.Has("")) {
		return cluster.KindCoverage{Complete: true}
	}
	return cluster.KindCoverage{Namespaces: seen.Delete(""), Reason: cmp.Or(broken, g.reason(kind))}
}

// reason is "" where the Snapshot's own wording, which names the namespace asked about, says it better.
func (g *gather) reason(kind cluster.Kind) string {
	switch {
	case !g.full:
		return ""
	case isNamespaces(kind), kind.Namespaced && listedGroups.Has(kind.Group):
		return "a must-gather leaves out application namespaces and most add-ons"
	default:
		return "this must-gather did not collect " + source.Name(kind)
	}
}

func (g *gather) capturedAt() time.Time { return g.startedAt }

// parseTimestamp reads a time.Time as Go prints one.
func parseTimestamp(line string) time.Time {
	words := strings.Fields(line)
	at, err := time.Parse("2006-01-02 15:04:05 -0700", strings.Join(words[:min(3, len(words))], " "))
	if err != nil {
		return time.Time{}
	}
	return at.UTC()
}

// firstLine returns "" for a file that is missing.
func (g *gather) firstLine(name string) string {
	line, _, _ := strings.Cut(string(g.small(path.Join(g.root, name))), "\n")
	return strings.TrimSpace(line)
}

func isNamespaces(kind cluster.Kind) bool { return kind.GroupKind() == cluster.Namespaces.GroupKind() }

// resources returns a kind's resource or, for one that a layout names, the plurals that it may have.
func resources(kind cluster.Kind) []string {
	if kind.Resource != "" {
		return []string{kind.Resource}
	}
	name := strings.ToLower(kind.Kind)
	return []string{name + "s", name + "es", strings.TrimSuffix(name, "y") + "ies", name}
}
