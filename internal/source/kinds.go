// Package source holds what its readers, dump and live, share: which objects a list of kinds asks for.
package source

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
)

// Merge returns one entry for each kind, wide enough for every entry that named it, because several components may
// each declare the same kind. It leaves out Secrets, whoever asks.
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
		merged[i] = widen(merged[i], kind)
	}
	return merged
}

func widen(a, b cluster.Kind) cluster.Kind {
	if a.Resource == "" {
		a, b = b, a
	}
	if a.Namespace != b.Namespace {
		a.Namespace = ""
	}
	if len(a.Only) == 0 || len(b.Only) == 0 {
		return a.Named()
	}
	return a.Named(filter.AppendNew(slices.Clip(a.Only), b.Only...)...)
}

// Name is how messages and stored coverage name a kind: by its resource, if that is known.
func Name(kind cluster.Kind) string {
	if kind.Resource == "" {
		return kind.GroupKind().String()
	}
	return kind.GroupResource().String()
}

// Wants reports whether the named object is worth reading.
func Wants(kind cluster.Kind, namespace, name string) bool {
	if len(kind.Only) > 0 {
		return slices.Contains(kind.Only, types.NamespacedName{Namespace: namespace, Name: name})
	}
	return WantsFrom(kind, namespace)
}

// WantsFrom reports whether any object in the namespace is worth reading.
func WantsFrom(kind cluster.Kind, namespace string) bool {
	if len(kind.Only) > 0 {
		return slices.ContainsFunc(kind.Only, func(n types.NamespacedName) bool { return n.Namespace == namespace })
	}
	return kind.Namespace == "" || kind.Namespace == namespace
}
