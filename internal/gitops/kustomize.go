package gitops

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

// fileComments has the comment at the top of a rendered file, for each form of manifest.
var fileComments = map[form]string{
	created: "This file has the whole object.",
	fragment: "This file has only some fields of an existing object, so use it only with server-side apply. Each list is complete.\n" +
		"The last-applied annotation stops a sync from removing the other fields. A uid stops it from recreating a deleted object.",
	wholeConfigMap: "This file has the whole configuration, and replaces any copy in the repository. Check it for credentials first.",
}

// Kustomize renders a plan's end state as a directory for Argo CD.
func Kustomize(p *plan.Plan) (*Output, error) {
	out := &Output{}
	c := &collector{plan: p, out: out}
	for _, collect := range []func() error{
		c.addComponents, c.addConfigPool, c.addMachineSets, c.addHealthChecks, c.addIsolation,
		c.keepReplicas, c.addAutoscalers, // These two edit the manifests of the MachineSets, so they come last.
	} {
		if err := collect(); err != nil {
			return nil, err
		}
	}
	c.addUndoRecords()
	synced, err := c.addFiles("Infra nodes, and the placement of components on them. Apply the settings in argocd/ first.\n" +
		"Git cannot change Nodes or evict pods. \"oc infra render\" prints the commands that do.")
	if err != nil {
		return nil, err
	}
	if err := c.addNodePools(); err != nil {
		return nil, err
	}
	out.BeforeSync, out.AfterSync = c.applyRuns()
	return out, cmp.Or(out.addArgoSettings(p, synced), out.addRBAC(synced))
}

// addFiles adds a file for each manifest, and then the kustomization with its comment. It returns the manifests that are synced.
func (c *collector) addFiles(comment string) (synced []*manifest, err error) {
	before := c.plan.Before
	out := c.out
	manifests := slices.SortedFunc(slices.Values(c.manifests), func(a, b *manifest) int {
		return cmp.Or(cmp.Compare(a.wave, b.wave), a.ref().Compare(b.ref()), cmp.Compare(a.GetAPIVersion(), b.GetAPIVersion()))
	})
	for _, m := range manifests {
		file := out.fileName(m)
		live := before.Get(m.ref())
		if err := out.checkCredentials(file, m, before.Origin()); err != nil {
			return nil, err
		}
		reason := whyRefused(m, live)
		if reason == "" {
			synced = append(synced, m)
			err = out.addManifest(file, m, live)
		} else {
			err = out.refuse(file, m, live, reason)
		}
		if err != nil {
			return nil, err
		}
		// Without its manifest, the steps for a refused object go to a run of oc infra apply. That is of no use if another tool
		// manages the object, because that tool would undo the change.
		if reason != "" && reason != ManagedElsewhere {
			c.manifests = slices.DeleteFunc(c.manifests, func(other *manifest) bool { return other == m })
		}
	}
	out.checkClientSideApply(before, synced)
	return synced, out.addKustomization(comment)
}

func (o *Output) addManifest(file string, m *manifest, live cluster.Object) error {
	if live != nil && !cluster.WasRendered(live) && cluster.GitOpsOwner(live) != "" {
		o.warn("%s manages %s already. Replace the existing manifest with the rendered file.", cluster.GitOpsOwner(live), m.ref())
	}
	m.protect(live)
	m.annotate(waveAnnotation, strconv.Itoa(m.wave))
	m.annotate(cluster.SyncOptionsAnnotation, cluster.SyncOptions)
	return o.add(file, fileComments[m.form], m.Object)
}

// maxStem limits a file's name without its hash and extension, to keep it well within the 255 bytes of common file systems.
const maxStem = 150

var unsafeInFileName = regexp.MustCompile(`[^a-z0-9._-]`)

// fileName returns a name that sorts by sync wave. An object in a dump can have any name, so unsafe characters are
// replaced, and a hash keeps such a file name unique.
func (o *Output) fileName(m *manifest) string {
	ref := m.ref()
	words := []string{fmt.Sprintf("%03d", m.wave), strings.ToLower(ref.Kind), ref.Namespace, ref.Name}
	original := strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), "_")
	stem := unsafeInFileName.ReplaceAllString(original, "-")
	stem = stem[:min(len(stem), maxStem)]
	if stem != original || slices.ContainsFunc(o.Files, func(f File) bool { return f.Path == stem+".yaml" }) {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{ref.APIVersion, ref.Kind, ref.Namespace, ref.Name}))
		stem += fmt.Sprintf("_%x", sum[:4])
	}
	return stem + ".yaml"
}
