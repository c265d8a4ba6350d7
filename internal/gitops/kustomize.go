package gitops

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

var comments = map[form]string{
	created: "The whole object.",
	fragment: "Some fields of an object that has others. It is for server-side apply only, and each list in it is whole.\n" +
		"The last-applied annotation keeps a sync from removing the other fields, and a uid from recreating a deleted object.",
	merged: "The whole configuration, to replace any copy that the repository has. It may hold credentials: read it first.",
}

// Kustomize returns the state that a plan leads to, as a directory for Argo CD.
func Kustomize(p *plan.Plan) (*Output, error) {
	out := &Output{}
	w, err := wantedBy(p, out)
	if err != nil {
		return nil, err
	}
	manifests := slices.SortedFunc(slices.Values(w.manifests), func(a, b *manifest) int {
		return cmp.Or(cmp.Compare(a.wave, b.wave), a.ref().Compare(b.ref()), cmp.Compare(a.GetAPIVersion(), b.GetAPIVersion()))
	})
	var synced []*manifest
	for _, m := range manifests {
		file, live := out.fileName(m), p.Before.Get(m.ref())
		if err := out.checkCredentials(file, m, p.Before.Origin().Live); err != nil {
			return nil, err
		}
		reason := refusalOf(m, live)
		if reason == "" {
			synced = append(synced, m)
			err = out.addManifest(file, m, live)
		} else {
			err = out.refuse(file, m, live, reason)
		}
		if err != nil {
			return nil, err
		}
		// An apply has to make the change instead, unless the object's own source would undo that.
		if reason != "" && reason != ManagedElsewhere {
			w.manifests = slices.DeleteFunc(w.manifests, func(other *manifest) bool { return other == m })
		}
	}
	out.checkClientSideApply(p.Before, synced)
	if err := out.addKustomization("Infra nodes, and the placement of components on them. Argo CD needs the settings in argocd/ first.\n" +
		"Nodes and evictions cannot go through Git: \"oc infra render\" prints the commands for them."); err != nil {
		return nil, err
	}
	out.First, out.Afterwards = runsFor(p, w)
	return out, cmp.Or(out.addArgoSettings(p, synced), out.addRBAC(synced))
}

func (o *Output) addManifest(file string, m *manifest, live cluster.Object) error {
	o.checkWhole(m, live)
	m.protect(live)
	m.SetAnnotations(labels.Merge(m.GetAnnotations(), labels.Set{waveAnnotation: strconv.Itoa(m.wave), optionsAnnotation: syncOptions}))
	return o.add(file, comments[m.form], m.Object)
}

// maxStem keeps a file's name well within the 255 bytes of common file systems.
const maxStem = 150

var notInName = regexp.MustCompile(`[^a-z0-9._-]`)

// fileName sorts by wave. A dump's objects may be named anything, so a name that had to be changed ends in a hash.
func (o *Output) fileName(m *manifest) string {
	ref := m.ref()
	words := slices.DeleteFunc([]string{fmt.Sprintf("%03d", m.wave), strings.ToLower(ref.Kind), ref.Namespace, ref.Name}, func(word string) bool { return word == "" })
	wanted := strings.Join(words, "_")
	stem := notInName.ReplaceAllString(wanted, "-")
	stem = stem[:min(len(stem), maxStem)]
	if stem != wanted || slices.ContainsFunc(o.Files, func(f File) bool { return f.Path == stem+".yaml" }) {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{ref.APIVersion, ref.Kind, ref.Namespace, ref.Name}))
		stem += fmt.Sprintf("_%x", sum[:4])
	}
	return stem + ".yaml"
}
