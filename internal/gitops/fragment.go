package gitops

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// Refusal is an object that is left out of the kustomization because syncing it could do harm. Only a fragment, which is
// a manifest with some of the fields of an existing object, can be refused.
type Refusal struct {
	Object cluster.Ref   `json:"object"`
	Reason RefusalReason `json:"reason"`
	// File is the path of the file that has the fragment as a comment.
	File string `json:"file"`
}

// RefusalReason says why an object was refused.
type RefusalReason string

const (
	// ManagedElsewhere means that another Application or tool already manages the object. All Applications write as the
	// same field manager, so syncing the fragment would remove the fields that only the other Application sets.
	ManagedElsewhere RefusalReason = "ManagedElsewhere"
	// ManagerUnknown means that the input does not show whether another Application manages the object.
	ManagerUnknown RefusalReason = "ManagerUnknown"
	// UIDUnknown means that the input lacks the object's UID, so a sync could recreate the object after it is deleted.
	UIDUnknown RefusalReason = "UIDUnknown"
)

// trackingLabel marks the objects of an Application before Argo CD 3.0. Helm and many operators set it too.
const trackingLabel = "app.kubernetes.io/instance"

// olmSubscription is a kind that cannot be created from a fragment, because its CRD requires a package and a catalog.
var olmSubscription = schema.GroupKind{Group: "operators.coreos.com", Kind: "Subscription"}

// whyRefused returns why a manifest must not be synced to the live object, or "".
func whyRefused(m *manifest, live cluster.Object) RefusalReason {
	if m.form != fragment || live == nil {
		return ""
	}
	kind := m.ref().GroupKind()
	switch {
	case !cluster.WasRendered(live) && cluster.GitOpsOwner(live) != "":
		return ManagedElsewhere
	case !cluster.WasRendered(live) && live.GetLabels()[trackingLabel] != "" && len(live.GetManagedFields()) == 0:
		return ManagerUnknown
	// Without a UID, a sync could recreate the object, but only if Argo CD may create the kind and the fragment is valid alone.
	case live.GetUID() == "" && !m.creatable && writableByDefault(kind) && kind != olmSubscription:
		return UIDUnknown
	}
	return ""
}

// refuse writes a fragment as a comment, which the user can merge into the object's existing manifest.
func (o *Output) refuse(file string, m *manifest, live cluster.Object, reason RefusalReason) error {
	ref := m.ref()
	o.Refused = append(o.Refused, Refusal{Object: ref, Reason: reason, File: file})
	switch reason {
	case ManagedElsewhere:
		o.warn("%s manages %s already, so it is left out: two manifests for one object remove each other's fields. "+
			"Merge the fields in %s into the existing manifest.", cluster.GitOpsOwner(live), ref, file)
	case ManagerUnknown:
		o.warn("%s is left out, because a sync would remove its other fields if another Application manages it. It has the "+
			"label %s, and the input has no managedFields to show what set the label. Render from the live cluster.", ref, trackingLabel)
	case UIDUnknown:
		o.warn("%s is left out, because the input lacks its UID. Without the UID, a sync would recreate the object after a "+
			"deletion, with none of its other fields. Render from the live cluster.", ref)
	}
	return o.addCommentedOut(file, fmt.Sprintf("Not synced (%s). \"oc infra render\" prints why, and what to do.", reason), m.Object)
}

// protect prevents the sync of a partial manifest from removing the object's other fields, or recreating a deleted object.
func (m *manifest) protect(live cluster.Object) {
	if m.form == created {
		return
	}
	// After a server-side apply, the kubectl code in Argo CD takes over all fields of each field manager that owns the
	// last-applied annotation. It then applies the manifest again, which removes every such field that the manifest lacks.
	// To prevent that, the manifest gives the annotation a value that kubectl never writes, so the first apply makes Argo CD
	// the annotation's only owner. The value lists no field, so a later "oc apply" removes none either.
	empty := fmt.Sprintf(`{"apiVersion":%q,"kind":%q}`, m.GetAPIVersion(), m.GetKind())
	m.annotate(corev1.LastAppliedConfigAnnotation, empty)
	// The API server does not create an object from an apply that has a UID.
	if live != nil && !m.creatable {
		m.SetUID(live.GetUID())
	}
}

// checkClientSideApply warns about the objects that Argo CD would migrate from client-side to server-side apply. Argo CD
// finds them by the name of the field manager, and only an option on the Application disables the migration.
func (o *Output) checkClientSideApply(before *cluster.Snapshot, manifests []*manifest) {
	isClientSideApply := func(f metav1.ManagedFieldsEntry) bool { return f.Manager == "kubectl-client-side-apply" }
	var names []string
	for _, m := range manifests {
		live := before.Get(m.ref())
		if m.form != created && live != nil && !cluster.WasRendered(live) && slices.ContainsFunc(live.GetManagedFields(), isClientSideApply) {
			names = append(names, m.ref().String())
		}
	}
	if len(names) > 0 {
		o.warn("oc apply has written to %s. Argo CD 3.1 and later removes those fields, unless the Application has %s. "+
			"Merge %s into the Application before the first sync.", phrase.List(names), noMigration, ApplicationFile)
	}
}
