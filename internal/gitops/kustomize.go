package gitops

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

var comments = map[form]string{
	created:  "The whole object.",
	fragment: "Some fields of an object that has others. It is for server-side apply only, and each list in it is whole.",
	merged:   "The whole configuration, to replace any copy that the repository has. It may hold credentials: read it first.",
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
	for _, m := range manifests {
		m.SetAnnotations(labels.Merge(m.GetAnnotations(), labels.Set{waveAnnotation: strconv.Itoa(m.wave), optionsAnnotation: syncOptions}))
		file := out.fileName(m)
		if err := cmp.Or(out.checkCredentials(file, m, p.Before.Origin().Live), out.add(file, comments[m.form], m.Object)); err != nil {
			return nil, err
		}
		if live := p.Before.Get(m.ref()); live != nil && !wasSynced(live) {
			out.checkRivals(m, live)
		}
	}
	if err := out.addKustomization("Infra nodes, and the placement of components on them. Argo CD needs the settings in argocd/ first.\n" +
		"Nodes and evictions cannot go through Git: \"oc infra render\" prints the commands for them."); err != nil {
		return nil, err
	}
	out.First, out.Afterwards = runsFor(p, w)
	return out, out.addArgoSettings(p, manifests)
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

// checkRivals warns of an object that something else applies already.
func (o *Output) checkRivals(m *manifest, live cluster.Object) {
	ref := m.ref()
	appliedByHand := slices.ContainsFunc(live.GetManagedFields(), func(f metav1.ManagedFieldsEntry) bool { return f.Manager == "kubectl-client-side-apply" })
	switch owner := plan.GitOpsOwner(live); {
	case owner != "" && m.form != fragment:
		o.warn("%s manages %s already. Replace its source with the file written here.", owner, ref)
	case owner != "":
		// All Applications write as one field manager, so each would remove the fields that only the other has.
		o.warn("%s manages %s already. Merge the fragment into its source, and leave it out of this directory with an overlay: "+
			"two sources of one object undo each other.", owner, ref)
	case appliedByHand && m.form == fragment:
		// kubectl, which Argo CD embeds, takes over the fields of the annotation's owner and then applies a second time.
		command := []string{"oc", "annotate", strings.ToLower(ref.GroupKind().String()), ref.Name}
		if ref.Namespace != "" {
			command = append(command, "-n", ref.Namespace)
		}
		o.warn("%s was written with oc apply, so a server-side apply of its fragment may remove its other settings. To prevent that:\n%s",
			ref, phrase.Command(append(command, "kubectl.kubernetes.io/last-applied-configuration-")...))
	}
}
