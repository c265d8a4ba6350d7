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

// groupsStoredAsLists are the API groups for which `oc adm inspect` writes one list for each resource in each namespace that
// it covers. If an object of these groups has a file of its own, it was collected only as a related object of a
// ClusterOperator, so its namespace may have more objects than the files show.
var groupsStoredAsLists = sets.New("", "apps", "batch", "policy")

// alwaysGathered are the resources that the default must-gather always collects, so a missing file means that the cluster
// has no such objects. Each value is the namespace that the resource is collected from, or "" for all namespaces.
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
	// unlistedNamespaces has the error if the directory of namespaces exists but cannot be listed.
	unlistedNamespaces *file
	allFiles           []*file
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
	dir := path.Join(root, namespacesDir)
	entries, err := fs.ReadDir(t.fsys, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		g.unlistedNamespaces = t.failedFile(dir, err)
		g.allFiles = append(g.allFiles, g.unlistedNamespaces)
	}
	g.namespaces = dirNames(entries)
	for _, kind := range kinds {
		for _, rd := range g.findResourceDirs(kind) {
			g.resourceDirs[kind.GroupKind()] = append(g.resourceDirs[kind.GroupKind()], rd)
			g.allFiles = append(g.allFiles, rd.files...)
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
		if kind.Namespaced && source.WantsNamespace(kind, namespace) {
			resourceDirs = append(resourceDirs, g.findResourceDir(kind, namespace, dir))
		}
		if namespaceFile := path.Join(dir, namespace+".yaml"); isNamespaces(kind) && g.exists(namespaceFile) {
			resourceDirs = append(resourceDirs, g.completeResourceDir(namespace, namespaceFile))
		}
	}
	return resourceDirs
}

// findResourceDir finds the files of a kind below dir. A gather has either RESOURCE.yaml, which lists all the objects, or a
// directory RESOURCE with one file for each object. If it has both, the list is used, because the other files only repeat
// it.
func (g *gather) findResourceDir(kind cluster.Kind, namespace, dir string) resourceDir {
	var resourcePath string
	for _, resource := range resourceNames(kind) {
		resourcePath = path.Join(dir, cmp.Or(kind.Group, "core"), resource)
		if g.exists(resourcePath + ".yaml") {
			return g.completeResourceDir(namespace, resourcePath+".yaml")
		}
		if kind.Resource != "" || g.exists(resourcePath) {
			break
		}
	}
	result := resourceDir{namespace: namespace}
	entries, err := fs.ReadDir(g.fsys, resourcePath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return resourceDir{namespace: namespace, files: []*file{g.failedFile(resourcePath, err)}}
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".yaml"); ok && !isHidden(name) && source.Wants(kind, namespace, name) {
			result.files = append(result.files, g.gatheredFile(path.Join(resourcePath, entry.Name())))
		}
	}
	// Each pod also has a directory for its logs, with a copy of the pod in it.
	if kind.GroupKind() == cluster.Pods.GroupKind() {
		for _, pod := range g.subdirs(path.Join(dir, "pods")) {
			if name := path.Join(dir, "pods", pod, pod+".yaml"); g.exists(name) {
				result.files = append(result.files, g.gatheredFile(name))
			}
		}
	}
	result.complete = len(entries) > 0 && !isGatheredByNamespace(kind)
	return result
}

// completeResourceDir returns a resourceDir whose one file has all the objects.
func (g *gather) completeResourceDir(namespace, fileName string) resourceDir {
	return resourceDir{namespace: namespace, files: []*file{g.gatheredFile(fileName)}, complete: true}
}

func (g *gather) gatheredFile(name string) *file {
	f := g.file(name)
	f.origin = writtenByTool
	return f
}

func (g *gather) files() []*file { return g.allFiles }

func (g *gather) coverage(kind cluster.Kind) cluster.KindCoverage {
	gatheredIn, isListed := alwaysGathered[kind.GroupResource().String()]
	isAlwaysGathered := isListed && g.defaultImage
	gatheredEverywhere := isAlwaysGathered && gatheredIn == ""
	covered := sets.New[string]() // For a cluster-scoped kind, this has "" if all its objects were read.
	var unreadableReason string
	if g.unlistedNamespaces != nil && (kind.Namespaced || isNamespaces(kind)) {
		unreadableReason = g.unlistedNamespaces.unreadableReason()
	}
	for _, dir := range g.resourceDirs[kind.GroupKind()] {
		switch f, isUnreadable := firstUnreadable(dir.files); {
		case isUnreadable:
			unreadableReason = cmp.Or(unreadableReason, f.unreadableReason())
		case dir.complete, gatheredEverywhere, isAlwaysGathered && gatheredIn == dir.namespace:
			covered.Insert(dir.namespace)
		case len(kind.OnlyObjects) > 0:
			covered = covered.Union(namespacesWithAllNames(kind, dir.files))
		}
	}
	if unreadableReason == "" && (gatheredEverywhere || covered.Has("")) {
		return cluster.KindCoverage{Complete: true}
	}
	return cluster.KindCoverage{Namespaces: covered.Delete(""), Reason: cmp.Or(unreadableReason, g.whyNotGathered(kind))}
}

// whyNotGathered says why the default must-gather lacks objects of a kind. For any other gather it returns "", so that
// Snapshot.WhyIncomplete uses its default reason, which names the namespace.
func (g *gather) whyNotGathered(kind cluster.Kind) string {
	switch {
	case !g.defaultImage:
		return ""
	case isGatheredByNamespace(kind):
		return "a must-gather leaves out application namespaces and most add-ons"
	default:
		return "this must-gather did not collect " + source.KindName(kind)
	}
}

func (g *gather) capturedAt() time.Time { return g.startedAt }

// parseTimestamp parses the format of time.Time.String, as in a gather's "timestamp" file. Other text gives the zero time.
func parseTimestamp(line string) time.Time {
	words := strings.Fields(line)
	dateTimeAndOffset := strings.Join(words[:min(3, len(words))], " ")
	at, _ := time.Parse("2006-01-02 15:04:05 -0700", dateTimeAndOffset)
	return at.UTC()
}

// firstLine returns the first line of a file in the gather's root, or "" if the file is missing.
func (g *gather) firstLine(name string) string {
	line, _, _ := strings.Cut(string(g.readSmallFile(path.Join(g.root, name))), "\n")
	return strings.TrimSpace(line)
}

func isNamespaces(kind cluster.Kind) bool { return kind.GroupKind() == cluster.Namespaces.GroupKind() }

// isGatheredByNamespace reports whether a gather has all objects of a kind only for the namespaces that it inspected.
func isGatheredByNamespace(kind cluster.Kind) bool {
	return isNamespaces(kind) || kind.Namespaced && groupsStoredAsLists.Has(kind.Group)
}

// resourceNames returns a kind's resource name. A layout's custom component gives only a kind, so for that it returns the
// possible plurals.
func resourceNames(kind cluster.Kind) []string {
	if kind.Resource != "" {
		return []string{kind.Resource}
	}
	name := strings.ToLower(kind.Kind)
	return []string{name + "s", name + "es", strings.TrimSuffix(name, "y") + "ies", name}
}
