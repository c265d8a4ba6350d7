package dump

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source"
)

// formatVersion is the newest header format that this package reads.
const formatVersion = 1

var headerKind = schema.GroupKind{Group: "infranodes.dev", Kind: "ClusterSnapshot"}

// errHeader is fatal even in a directory: the header says how to read the files beside it.
var errHeader = errors.New("cannot use the ClusterSnapshot header")

// header states outright how much of a cluster the manifests in its path show.
type header struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        map[string]any `json:"metadata,omitempty"`
	FormatVersion   int            `json:"formatVersion"`
	CapturedAt      time.Time      `json:"capturedAt,omitzero"`
	Seen            []seenEntry    `json:"seen"`
	// Warnings are those of the read that was saved.
	Warnings []string `json:"warnings,omitempty"`
}

// seenEntry covers all of a resource, unless it has namespaces, names or a reason.
type seenEntry struct {
	// Resource is "pods", "machinesets.machine.openshift.io", a kind in the same form, or "*" for those with no entry
	// of their own.
	Resource   string   `json:"resource"`
	Namespaces []string `json:"namespaces,omitempty"`
	// Names, as namespace/name, are the only objects that were looked for.
	Names  []string `json:"names,omitempty"`
	Reason string   `json:"reason,omitempty"`
}

// newHeader records what was asked for as well as what was seen, because a later release may ask for more.
func newHeader(origin cluster.Origin, kinds []cluster.Kind) header {
	h := header{
		TypeMeta:      metav1.TypeMeta{APIVersion: headerKind.Group + "/v1alpha1", Kind: headerKind.Kind},
		FormatVersion: formatVersion, CapturedAt: origin.CapturedAt, Warnings: origin.Warnings,
	}
	for _, kind := range kinds {
		sight := origin.Coverage[kind.GroupKind()]
		entry := seenEntry{Resource: source.Name(kind)}
		switch {
		case !sight.Complete:
			entry.Namespaces, entry.Reason = sets.List(sight.Namespaces), sight.Reason
			if len(entry.Namespaces) == 0 && entry.Reason == "" {
				continue
			}
		case kind.Namespace != "":
			entry.Namespaces = []string{kind.Namespace}
		}
		for _, name := range kind.Only {
			entry.Names = append(entry.Names, name.String())
		}
		h.Seen = append(h.Seen, entry)
	}
	return h
}

func (d *decoder) header(n *yaml.Node) error {
	m, err := d.mapping(n, nil)
	if err != nil {
		return fmt.Errorf("%w: %w", errHeader, err)
	}
	// The version comes first, because a newer format may have fields that this one lacks.
	switch version, _ := m["formatVersion"].(int64); {
	case version > formatVersion:
		return d.errorAt(n, "%w: its formatVersion is %d, and this oc-infra reads up to %d; use a newer oc-infra", errHeader, version, formatVersion)
	case version < 1:
		return d.errorAt(n, "%w: it needs formatVersion: %d", errHeader, formatVersion)
	}
	var h header
	// Strictly, because a misspelt "namespaces" would claim them all.
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(m, &h, true); err != nil {
		return d.errorAt(n, "%w: %w", errHeader, err)
	}
	d.headers = append(d.headers, h)
	return nil
}

func (h header) sight(kind cluster.Kind) cluster.KindCoverage {
	var sight cluster.KindCoverage
	names := []string{"*", kind.GroupKind().String()}
	for _, resource := range resources(kind) {
		names = append(names, resource, schema.GroupResource{Group: kind.Group, Resource: resource}.String())
	}
	for _, name := range names {
		for _, entry := range h.Seen {
			if entry.Resource == name {
				sight = entry.sight(kind)
			}
		}
	}
	return sight
}

func (e seenEntry) sight(kind cluster.Kind) cluster.KindCoverage {
	sight := cluster.KindCoverage{Reason: e.Reason}
	sight.Complete = e.Reason == "" && (e.Namespaces == nil || kind.Namespace != "" && slices.Contains(e.Namespaces, kind.Namespace))
	if !sight.Complete && len(e.Namespaces) > 0 && (kind.Namespaced || isNamespaces(kind)) {
		sight.Namespaces = sets.New(e.Namespaces...).Delete("")
	}
	if e.Names == nil {
		return sight
	}
	if len(kind.Only) == 0 {
		return cluster.KindCoverage{Reason: "the snapshot has only some " + source.Name(kind)}
	}
	seen, missed := sets.New[string](), sets.New("")
	for _, name := range kind.Only {
		if !slices.Contains(e.Names, name.String()) {
			missed.Insert(name.Namespace)
			sight.Reason = "the snapshot was taken without " + kind.Ref(name.Namespace, name.Name).String()
		} else if sight.Complete || sight.Namespaces.Has(name.Namespace) {
			seen.Insert(name.Namespace)
		}
	}
	if sight.Reason == e.Reason {
		return sight
	}
	return cluster.KindCoverage{Namespaces: seen.Difference(missed), Reason: sight.Reason}
}
