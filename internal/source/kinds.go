// Package source has the code that packages dump and live share: selecting the objects to read, and reporting progress.
package source

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Merge combines entries of the same kind into one that includes all their namespaces and names, because several components
// may declare the same kind. It always removes Secrets, which oc-infra never reads.
func Merge(kinds []cluster.Kind) []cluster.Kind {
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

func mergeKind(a, b cluster.Kind) cluster.Kind {
	if a.Resource == "" {
		a, b = b, a
	}
	a.SavedFields = slices.Concat(a.SavedFields, b.SavedFields)
	if a.Namespace != b.Namespace {
		a.Namespace = ""
	}
	if len(a.Only) == 0 || len(b.Only) == 0 {
		return a.Named()
	}
	return a.Named(lists.AppendUnique(slices.Clip(a.Only), b.Only...)...)
}

// Name returns the name of a kind in messages and snapshot files: its resource if that is known, and otherwise its kind.
func Name(kind cluster.Kind) string {
	if kind.Resource == "" {
		return kind.GroupKind().String()
	}
	return kind.GroupResource().String()
}

// Wants reports whether the kind's limits on namespace and names include this object.
func Wants(kind cluster.Kind, namespace, name string) bool {
	if len(kind.Only) > 0 {
		return slices.Contains(kind.Only, types.NamespacedName{Namespace: namespace, Name: name})
	}
	return WantsFrom(kind, namespace)
}

// WantsFrom reports whether the kind's limits include any object in the namespace.
func WantsFrom(kind cluster.Kind, namespace string) bool {
	if len(kind.Only) > 0 {
		return slices.ContainsFunc(kind.Only, func(n types.NamespacedName) bool { return n.Namespace == namespace })
	}
	return kind.Namespace == "" || kind.Namespace == namespace
}
