package gitops

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// Refusal is an object that is left out of the kustomization, because syncing its fragment could do harm.
type Refusal struct {
	Object cluster.Ref   `json:"object"`
	Reason RefusalReason `json:"reason"`
	// File has the fragment, commented out.
	File string `json:"file"`
}

// RefusalReason says why an object was refused.
type RefusalReason string

const (
	// ManagedElsewhere means that the object has a source already. All Applications write as one field manager, so a
	// fragment would remove the fields that only the other Application has.
	ManagedElsewhere RefusalReason = "ManagedElsewhere"
	// ManagerUnknown means that the input cannot show whether the object has a source already.
	ManagerUnknown RefusalReason = "ManagerUnknown"
	// UIDUnknown means that nothing would stop a sync from creating the object again after it has been deleted.
	UIDUnknown RefusalReason = "UIDUnknown"
)

// trackingLabel marks the objects of an Application before Argo CD 3.0. Helm and many operators set it too.
const trackingLabel = "app.kubernetes.io/instance"

// subscriptions cannot be created from a fragment, because their CRD requires a package and a catalog.
var subscriptions = schema.GroupKind{Group: "operators.coreos.com", Kind: "Subscription"}

// refusalOf returns why a manifest must not be synced to the live object, or "".
func refusalOf(m *manifest, live cluster.Object) RefusalReason {
	if m.form != fragment || live == nil {
		return ""
	}
	kind := m.ref().GroupKind()
	switch {
	case !wasSynced(live) && cluster.GitOpsOwner(live) != "":
		return ManagedElsewhere
	case !wasSynced(live) && live.GetLabels()[trackingLabel] != "" && len(live.GetManagedFields()) == 0:
		return ManagerUnknown
	case live.GetUID() == "" && !m.creatable && writableByDefault(kind) && kind != subscriptions:
		return UIDUnknown
	}
	return ""
}

// refuse writes a fragment as a comment, for the user to read or to merge into another source.
func (o *Output) refuse(file string, m *manifest, live cluster.Object, reason RefusalReason) error {
	ref := m.ref()
	o.Refused = append(o.Refused, Refusal{Object: ref, Reason: reason, File: file})
	switch reason {
	case ManagedElsewhere:
		o.warn("%s manages %s already, so it is left out: two sources of one object remove each other's fields. Merge the fragment into its source. It is in %s.",
			cluster.GitOpsOwner(live), ref, file)
	case ManagerUnknown:
		o.warn("%s is left out, because a sync would remove its other fields if another Application manages it. It has the label %s, "+
			"and the input has no managed fields to show who set that. Render from the cluster itself.", ref, trackingLabel)
	case UIDUnknown:
		o.warn("%s is left out, because the input does not have its UID. Without that, a sync would create it again after a deletion, "+
			"with none of its other fields. Render from the cluster itself.", ref)
	}
	return o.addCommentedOut(file, fmt.Sprintf("Not synced (%s). \"oc infra render\" prints why, and what to do.", reason), m.Object)
}

// protect keeps a sync of part of an object from removing its other fields, and from creating it again.
func (m *manifest) protect(live cluster.Object) {
	if m.form == created {
		return
	}
	// After a server-side apply, the kubectl in Argo CD takes over every field of whoever owns this annotation, and applies
	// again, which removes them. The first apply has by then made Argo CD the only owner, provided that it changed the
	// value. No kubectl writes this value, and it gives a later "oc apply" no field to remove.
	empty := fmt.Sprintf(`{"apiVersion":%q,"kind":%q}`, m.GetAPIVersion(), m.GetKind())
	m.SetAnnotations(labels.Merge(m.GetAnnotations(), labels.Set{corev1.LastAppliedConfigAnnotation: empty}))
	// The API server creates no object from an apply that names a UID.
	if live != nil && !m.creatable {
		m.SetUID(live.GetUID())
	}
}

// checkWhole warns of a whole object that has another source.
func (o *Output) checkWhole(m *manifest, live cluster.Object) {
	if live == nil || wasSynced(live) {
		return
	}
	if owner := cluster.GitOpsOwner(live); owner != "" {
		o.warn("%s manages %s already. Replace its source with the file written here.", owner, m.ref())
	}
}

// checkClientSideApply warns of the objects that Argo CD's own migration would reach. It goes by the manager's name,
// and only an option of the Application turns it off.
func (o *Output) checkClientSideApply(before *cluster.Snapshot, manifests []*manifest) {
	var names []string
	for _, m := range manifests {
		live := before.Get(m.ref())
		if m.form == created || live == nil || wasSynced(live) {
			continue
		}
		if slices.ContainsFunc(live.GetManagedFields(), func(f metav1.ManagedFieldsEntry) bool { return f.Manager == "kubectl-client-side-apply" }) {
			names = append(names, m.ref().String())
		}
	}
	if len(names) > 0 {
		o.warn("oc apply has written to %s. Argo CD 3.1 and later removes what it wrote, unless the Application has %s. Merge %s before the first sync.",
			phrase.List(names), noMigration, ApplicationFile)
	}
}
