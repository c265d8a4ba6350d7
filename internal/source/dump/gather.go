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

// listedGroups are the API groups that `oc adm inspect` stores as one list for each namespace that it covers. In these
// groups, a file for a single object is only a ClusterOperator's related object, so its namespace may have more.
var listedGroups = sets.New("", "apps", "batch", "policy")

// alwaysGathered are the resources that the default must-gather always collects, so a missing file means that the cluster
// has none. The value is the namespace that it collects them from, or "" for all.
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

// gather is a directory written by `oc adm must-gather` or `oc adm inspect`. Each file's path gives its kind, so only the
// files of requested kinds are opened.
type gather struct {
	tree
	root string
	// defaultImage is true for the output of the default must-gather image.
	defaultImage bool
	startedAt    time.Time
	namespaces   []string
	resourceDirs map[schema.GroupKind][]resourceDir
	all          []*file
}

// resourceDir is the files in which a gather stores the objects of one kind in one namespace, or of a cluster-scoped kind.
type resourceDir struct {
	namespace string
	files     []*file
	// complete is true if the gather collected all of these objects.
	complete bool
}

// isGather reports whether dir is the root of a gather. A directory called "namespaces" is not enough, because Git
// repositories have one too.
func (t tree) isGather(dir string, entries []fs.DirEntry) bool {
	if hasEntry(entries, clusterDir) {
		return true
	}
	isAPIGroup := func(name string) bool { return name == "core" || strings.Contains(name, ".") }
	hasAPIGroups := func(namespace string) bool {
		return slices.ContainsFunc(t.subdirs(path.Join(dir, namespacesDir, namespace)), isAPIGroup)
	}
	return hasEntry(entries, namespacesDir) &&
		(hasEntry(entries, "timestamp") || slices.ContainsFunc(t.subdirs(path.Join(dir, namespacesDir)), hasAPIGroups))
}

func newGather(t tree, root string, kinds []cluster.Kind) *gather {
	g := &gather{tree: t, root: root, resourceDirs: map[schema.GroupKind][]resourceDir{}}
	g.defaultImage = g.firstLine("version") == "openshift/must-gather"
	g.startedAt = parseTimestamp(g.firstLine("timestamp"))
	g.namespaces = t.subdirs(path.Join(root, namespacesDir))
	for _, kind := range kinds {
		for _, rd := range g.findResourceDirs(kind) {
			g.resourceDirs[kind.GroupKind()] = append(g.resourceDirs[kind.GroupKind()], rd)
			g.all = append(g.all, rd.files...)
		}
	}
	return g
}

func (g *gather) findResourceDirs(kind cluster.Kind) []resourceDir {
	var resourceDirs []resourceDir
	if !kind.Namespaced {
		resourceDirs = append(resourceDirs, g.findResourceDir(kind, "", path.Join(g.root, clusterDir)))
	}
	for _, namespace := range g.namespaces {
		dir := path.Join(g.root, namespacesDir, namespace)
		if kind.Namespaced && source.WantsFrom(kind, namespace) {
			resourceDirs = append(resourceDirs, g.findResourceDir(kind, namespace, dir))
		}
		if namespaceFile := path.Join(dir, namespace+".yaml"); isNamespaces(kind) && g.exists(namespaceFile) {
			resourceDirs = append(resourceDirs, resourceDir{namespace, []*file{g.gatheredFile(namespaceFile)}, true})
		}
	}
	return resourceDirs
}

// findResourceDir uses the file that lists the kind if there is one, because the files of single objects then duplicate it.
func (g *gather) findResourceDir(kind cluster.Kind, namespace, dir string) resourceDir {
	var base string
	for _, resource := range resourceNames(kind) {
		if base = path.Join(dir, cmp.Or(kind.Group, "core"), resource); g.exists(base + ".yaml") {
			return resourceDir{namespace, []*file{g.gatheredFile(base + ".yaml")}, true}
		}
		if kind.Resource != "" || g.exists(base) {
			break
		}
	}
	rd := resourceDir{namespace: namespace}
	entries, err := fs.ReadDir(g.fsys, base)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return resourceDir{namespace: namespace, files: []*file{g.failedFile(base, err)}}
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".yaml"); ok && !isHidden(name) && source.Wants(kind, namespace, name) {
			rd.files = append(rd.files, g.gatheredFile(path.Join(base, entry.Name())))
		}
	}
	if kind.GroupKind() == cluster.Pods.GroupKind() {
		for _, pod := range g.subdirs(path.Join(dir, "pods")) {
			if name := path.Join(dir, "pods", pod, pod+".yaml"); g.exists(name) {
				rd.files = append(rd.files, g.gatheredFile(name))
			}
		}
	}
	relatedOnly := isNamespaces(kind) || kind.Namespaced && listedGroups.Has(kind.Group)
	rd.complete = len(entries) > 0 && !relatedOnly
	return rd
}

func (g *gather) gatheredFile(name string) *file {
	f := g.file(name)
	f.origin = writtenByTool
	return f
}

func (g *gather) files() []*file { return g.all }

func (g *gather) coverage(kind cluster.Kind) cluster.KindCoverage {
	gatheredIn, isGathered := alwaysGathered[kind.GroupResource().String()]
	isGathered = isGathered && g.defaultImage
	complete := isGathered && gatheredIn == ""
	seen, broken := sets.New[string](), ""
	for _, rd := range g.resourceDirs[kind.GroupKind()] {
		switch f, isBroken := firstBroken(rd.files); {
		case isBroken:
			broken = cmp.Or(broken, f.unreadable())
		case rd.complete, isGathered && (gatheredIn == "" || gatheredIn == rd.namespace):
			seen.Insert(rd.namespace)
		case len(kind.Only) > 0:
			seen = seen.Union(namespacesWithAllNames(kind, rd.files))
		}
	}
	if broken == "" && (complete || seen.Has("")) {
		return cluster.KindCoverage{Complete: true}
	}
	return cluster.KindCoverage{Namespaces: seen.Delete(""), Reason: cmp.Or(broken, g.reason(kind))}
}

// reason says why a gather lacks objects of a kind. It returns "" where the default reason of Snapshot.WhyIncomplete, which names
// the namespace, is more useful.
func (g *gather) reason(kind cluster.Kind) string {
	switch {
	case !g.defaultImage:
		return ""
	case isNamespaces(kind), kind.Namespaced && listedGroups.Has(kind.Group):
		return "a must-gather leaves out application namespaces and most add-ons"
	default:
		return "this must-gather did not collect " + source.Name(kind)
	}
}

func (g *gather) capturedAt() time.Time { return g.startedAt }

// parseTimestamp parses the format of time.Time.String, as in a gather's "timestamp" file. Other text gives the zero time.
func parseTimestamp(line string) time.Time {
	words := strings.Fields(line)
	at, _ := time.Parse("2006-01-02 15:04:05 -0700", strings.Join(words[:min(3, len(words))], " "))
	return at.UTC()
}

// firstLine returns the first line of a file in the gather's root, or "" if the file is missing.
func (g *gather) firstLine(name string) string {
	line, _, _ := strings.Cut(string(g.readSmallFile(path.Join(g.root, name))), "\n")
	return strings.TrimSpace(line)
}

func isNamespaces(kind cluster.Kind) bool { return kind.GroupKind() == cluster.Namespaces.GroupKind() }

// resourceNames returns a kind's resource name. A layout's custom component gives only a kind, so for that it returns the
// possible plurals.
func resourceNames(kind cluster.Kind) []string {
	if kind.Resource != "" {
		return []string{kind.Resource}
	}
	name := strings.ToLower(kind.Kind)
	return []string{name + "s", name + "es", strings.TrimSuffix(name, "y") + "ies", name}
}
