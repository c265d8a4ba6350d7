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
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/source"
)

// formatVersion is the newest header format that this package reads. Version 2 adds Usage. A snapshot without Usage is
// written as version 1, so that an older release can read it.
const formatVersion = 2

var headerKind = schema.GroupKind{Group: "infranodes.dev", Kind: "ClusterSnapshot"}

// errHeader is the cause of any error in a header. It fails the whole read, even in a directory, because without the header
// it is unknown how complete the other files are.
var errHeader = errors.New("cannot use the ClusterSnapshot header")

// header is the ClusterSnapshot object in a snapshot file. It states which resources the manifests in the same path cover.
type header struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        map[string]any `json:"metadata,omitempty"`
	FormatVersion   int            `json:"formatVersion"`
	CapturedAt      time.Time      `json:"capturedAt,omitzero"`
	Seen            []seenEntry    `json:"seen"`
	// Warnings are the warnings from reading the cluster when the snapshot was saved.
	Warnings []string       `json:"warnings,omitempty"`
	Usage    *cluster.Usage `json:"usage,omitempty"`
}

// seenEntry describes the coverage of one resource. Without Namespaces, Names or Reason, all of its objects were read.
type seenEntry struct {
	// Resource is a resource such as "pods" or "machinesets.machine.openshift.io", or a kind in the same form. "*" applies
	// to every resource that has no entry.
	Resource   string   `json:"resource"`
	Namespaces []string `json:"namespaces,omitempty"`
	// Names, as namespace/name, are the only objects that were looked for.
	Names  []string `json:"names,omitempty"`
	Reason string   `json:"reason,omitempty"`
}

// newHeader returns the header for a snapshot of these kinds. It records which namespaces and names were requested. A later
// release may request more objects, and must not conclude that they do not exist because the snapshot lacks them.
func newHeader(origin cluster.Origin, kinds []cluster.Kind) header {
	h := header{
		TypeMeta:      metav1.TypeMeta{APIVersion: headerKind.Group + "/v1alpha1", Kind: headerKind.Kind},
		FormatVersion: 1,
		CapturedAt:    origin.CapturedAt,
		Warnings:      origin.Warnings,
	}
	if origin.Usage.Source() != cluster.FromRequests {
		h.FormatVersion = formatVersion
		h.Usage = &origin.Usage
	}
	for _, kind := range kinds {
		coverage := origin.Coverage[kind.GroupKind()]
		entry := seenEntry{Resource: source.KindName(kind)}
		switch {
		case !coverage.Complete:
			entry.Namespaces = sets.List(coverage.Namespaces)
			entry.Reason = coverage.Reason
			if len(entry.Namespaces) == 0 && entry.Reason == "" {
				continue // An entry with neither field would mean that all objects were read.
			}
		case kind.Namespace != "":
			entry.Namespaces = []string{kind.Namespace}
		}
		entry.Names = lists.Map(kind.OnlyObjects, types.NamespacedName.String)
		h.Seen = append(h.Seen, entry)
	}
	return h
}

// header decodes and validates a ClusterSnapshot object.
func (d *decoder) header(n *yaml.Node) error {
	fields, err := d.mapping(n, nil)
	if err != nil {
		return fmt.Errorf("%w: %w", errHeader, err)
	}
	// The version is checked first, because a newer format may have fields that would fail the strict decoding below.
	switch version, _ := fields["formatVersion"].(int64); {
	case version > formatVersion:
		return d.errorAt(n, "%w: its formatVersion is %d, and this oc-infra reads up to %d; use a newer oc-infra",
			errHeader, version, formatVersion)
	case version < 1:
		return d.errorAt(n, "%w: it needs formatVersion: 1", errHeader)
	}
	var h header
	// Unknown fields are errors, because an entry with a misspelled "namespaces" would cover all namespaces.
	const rejectUnknownFields = true
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(fields, &h, rejectUnknownFields); err != nil {
		return d.errorAt(n, "%w: %w", errHeader, err)
	}
	if h.Usage != nil {
		if err := h.Usage.Validate(); err != nil {
			return d.errorAt(n, "%w: %w", errHeader, err)
		}
	}
	d.headers = append(d.headers, h)
	return nil
}

// coverage returns what the header says about a kind. If several entries match the kind, the most specific one applies.
func (h header) coverage(kind cluster.Kind) cluster.KindCoverage {
	var coverage cluster.KindCoverage
	// These are in order from the least to the most specific.
	names := []string{"*", kind.GroupKind().String()}
	for _, resource := range resourceNames(kind) {
		names = append(names, resource, schema.GroupResource{Group: kind.Group, Resource: resource}.String())
	}
	for _, name := range names {
		for _, entry := range h.Seen {
			if entry.Resource == name {
				coverage = entry.coverage(kind)
			}
		}
	}
	return coverage
}

// coverage says how much of what the kind requests now was read when the snapshot was saved.
func (e seenEntry) coverage(kind cluster.Kind) cluster.KindCoverage {
	coverage := e.namespaceCoverage(kind)
	if e.Names == nil {
		return coverage
	}
	if len(kind.OnlyObjects) == 0 {
		return cluster.KindCoverage{Reason: "the snapshot has only some " + source.KindName(kind)}
	}
	var missingReason string
	covered := sets.New[string]()
	incomplete := sets.New(metav1.NamespaceAll) // NamespaceAll is not a namespace, so it must never be in the result.
	for _, name := range kind.OnlyObjects {
		if !slices.Contains(e.Names, name.String()) {
			incomplete.Insert(name.Namespace)
			missingReason = "the snapshot was taken without " + kind.Ref(name.Namespace, name.Name).String()
		} else if coverage.Complete || coverage.Namespaces.Has(name.Namespace) {
			covered.Insert(name.Namespace)
		}
	}
	if missingReason == "" {
		return coverage
	}
	return cluster.KindCoverage{Namespaces: covered.Difference(incomplete), Reason: missingReason}
}

// namespaceCoverage is the entry's coverage of a kind without regard to Names.
func (e seenEntry) namespaceCoverage(kind cluster.Kind) cluster.KindCoverage {
	hasRequestedNamespaces := e.Namespaces == nil || kind.Namespace != "" && slices.Contains(e.Namespaces, kind.Namespace)
	coverage := cluster.KindCoverage{Complete: e.Reason == "" && hasRequestedNamespaces, Reason: e.Reason}
	if !coverage.Complete && len(e.Namespaces) > 0 && (kind.Namespaced || isNamespaces(kind)) {
		coverage.Namespaces = sets.New(e.Namespaces...).Delete("")
	}
	return coverage
}
