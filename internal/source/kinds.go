// Package source has the code that packages dump and live share: selecting the objects to read, and reporting progress.
package source

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// MergeKinds combines the entries for the same kind into one that includes all their namespaces and names, because several
// components may declare the same kind. It drops any entry for Secrets, which oc-infra never reads.
func MergeKinds(kinds []cluster.Kind) []cluster.Kind {
	var merged []cluster.Kind
	for _, kind := range kinds {
		if kind.GroupKind() == (schema.GroupKind{Kind: "Secret"}) {
			continue
		}
		i := slices.IndexFunc(merged, func(k cluster.Kind) bool { return k.GroupKind() == kind.GroupKind() })
		if i < 0 {
			merged = append(merged, kind)
			continue
		}
		merged[i] = mergeKind(merged[i], kind)
	}
	return merged
}

// mergeKind returns an entry that selects every object that a or b selects.
func mergeKind(a, b cluster.Kind) cluster.Kind {
	if a.Resource == "" {
		a, b = b, a // A layout's custom component gives no resource name, so start from the other entry.
	}
	a.SavedFields = slices.Concat(a.SavedFields, b.SavedFields)
	if a.Namespace != b.Namespace {
		a.Namespace = ""
	}
	if len(a.OnlyObjects) == 0 || len(b.OnlyObjects) == 0 {
		return a.Named() // One entry is not limited to certain names, so neither is the result.
	}
	return a.Named(lists.AppendUnique(slices.Clip(a.OnlyObjects), b.OnlyObjects...)...)
}

// KindName returns the name of a kind in messages and snapshot files: its resource if that is known, and otherwise its kind.
func KindName(kind cluster.Kind) string {
	if kind.Resource == "" {
		return kind.GroupKind().String()
	}
	return kind.GroupResource().String()
}

// Wants reports whether an object should be read, given that a kind may be limited to one namespace or to certain names.
func Wants(kind cluster.Kind, namespace, name string) bool {
	if len(kind.OnlyObjects) > 0 {
		return slices.Contains(kind.OnlyObjects, types.NamespacedName{Namespace: namespace, Name: name})
	}
	return WantsNamespace(kind, namespace)
}

// WantsNamespace reports whether any object of the kind should be read from the namespace.
func WantsNamespace(kind cluster.Kind, namespace string) bool {
	if len(kind.OnlyObjects) > 0 {
		return slices.ContainsFunc(kind.OnlyObjects, func(n types.NamespacedName) bool { return n.Namespace == namespace })
	}
	return kind.Namespace == "" || kind.Namespace == namespace
}
