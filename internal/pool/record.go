package pool

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
)

const recordVersion = 1

// Record is the content of the pool annotation, on each MachineSet and adopted node. Clusters store it, so every
// later release must be able to read it.
//
// It holds the whole resolved layout, so that a run which is interrupted after its first write can be resumed.
type Record struct {
	Version int `json:"version"`
	// Revision rises when the layout changes. If an interrupted run leaves records that differ, the highest revision counts.
	Revision int `json:"revision"`
	// Pool names the pool of the object that carries the record.
	Pool   string                   `json:"pool"`
	Layout v1alpha1.InfraLayoutSpec `json:"layout"`
	// InheritedTaints names the pools whose taints were found on their nodes, and did not come from the layout or a default.
	InheritedTaints []string `json:"inheritedTaints,omitempty"`
	// Retired holds, by pool, the labels and taints of earlier layouts. Removing a taint from a MachineSet, its Machines and
	// their Nodes takes many writes, and the first write replaces the recorded layout. A resumed run finds the taint here.
	Retired map[string]Retired `json:"retired,omitempty"`
}

// Retired is the labels and taints that are to be removed from a pool's nodes.
type Retired struct {
	Labels []string       `json:"labels,omitempty"`
	Taints []corev1.Taint `json:"taints,omitempty"`
}

// newRecord returns the record of a layout, without the fields that do not describe the cluster.
func newRecord(spec v1alpha1.InfraLayoutSpec) Record {
	spec.AcceptedRisks = nil // A risk is accepted for one run, or in a layout file.
	// These fields configure the operator.
	spec.Operation = v1alpha1.Operation{}
	spec.ChangeControl = v1alpha1.ChangeControl{}
	return Record{Layout: spec, Retired: map[string]Retired{}}
}

// hasPool reports whether the recorded layout has the named pool. r may be nil.
func (r *Record) hasPool(name string) bool { return r.entry(name).Name != "" }

// entry returns the named pool of the recorded layout, or an empty pool. r may be nil.
func (r *Record) entry(pool string) v1alpha1.Pool {
	if r != nil {
		for _, entry := range r.Layout.Pools {
			if entry.Name == pool {
				return entry
			}
		}
	}
	return v1alpha1.Pool{}
}

// retiredBy returns the labels and taints that this record has for a pool, and that the pool no longer has.
func (r *Record) retiredBy(p *Pool) Retired {
	if r == nil {
		return Retired{}
	}
	before := r.entry(p.Name)
	keys := sets.KeySet(before.Labels).Insert(r.Retired[p.Name].Labels...).Difference(sets.KeySet(p.NodeLabels))
	taints := r.Retired[p.Name].Taints
	// Inherited taints are never retired, because the nodes had them before oc-infra first ran.
	if !slices.Contains(r.InheritedTaints, p.Name) {
		taints = WithTaints(taints, before.Taints)
	}
	return Retired{Labels: sets.List(keys), Taints: withoutTaints(taints, p.Taints)}
}

// Recorded returns the newest record in the cluster, or nil. Each record holds the whole layout, so a damaged one is an
// error only if no other can be read.
func Recorded(s *cluster.Snapshot) (*Record, error) {
	s, _ = WithoutCopiedMetadata(s)
	var newest *Record
	var damaged error
	for _, o := range recordHolders(s) {
		record, err := recordOf(o)
		if errors.Is(err, ErrDamaged) {
			damaged = cmp.Or(damaged, fmt.Errorf("%s: %w", cluster.RefOf(o), err))
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", cluster.RefOf(o), err)
		}
		if record != nil && (newest == nil || record.Revision > newest.Revision) {
			newest = record
		}
	}
	if newest == nil {
		return nil, damaged
	}
	return newest, nil
}

// ErrDamaged is the error for a record that cannot be parsed.
var ErrDamaged = errors.New("the annotation " + v1alpha1.PoolAnnotation + " is damaged")

// ObjectsWithUnreadableRecord returns the objects whose record is damaged, or of a newer version.
func ObjectsWithUnreadableRecord(s *cluster.Snapshot) []cluster.Object {
	return slices.DeleteFunc(recordHolders(s), func(o cluster.Object) bool {
		_, err := recordOf(o)
		return err == nil
	})
}

func recordHolders(s *cluster.Snapshot) []cluster.Object {
	return slices.Concat(s.Objects(cluster.MachineSets), cluster.OwnNodePools(s), s.Objects(cluster.Nodes))
}

func recordOf(o metav1.Object) (*Record, error) {
	text, ok := o.GetAnnotations()[v1alpha1.PoolAnnotation]
	if !ok {
		return nil, nil
	}
	var record Record
	err := json.Unmarshal([]byte(text), &record)
	switch {
	case record.Version > recordVersion:
		return nil, fmt.Errorf("the annotation %s has version %d, which needs a newer oc-infra", v1alpha1.PoolAnnotation, record.Version)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	case record.Version != recordVersion:
		return nil, fmt.Errorf("%w: it has no valid version", ErrDamaged)
	}
	return &record, nil
}

// RecordedPoolName returns the name of the pool that is recorded on an object, or "".
func RecordedPoolName(o metav1.Object) string {
	if record, _ := recordOf(o); record != nil {
		return record.Pool
	}
	return ""
}

// AnnotationFor returns the value of the pool annotation for an object of the named pool.
func (r Record) AnnotationFor(pool string) string {
	r.Pool = pool
	text, _ := json.Marshal(r) // A Record always marshals.
	return string(text)
}

// withRevision returns the record with the previous record's revision, or with the next one if the layout has changed.
func (r Record) withRevision(previous *Record) Record {
	r.Version, r.Revision = recordVersion, 1
	if previous != nil {
		r.Revision = previous.Revision
		if r.AnnotationFor("") != previous.AnnotationFor("") {
			r.Revision++
		}
	}
	return r
}

// WithNodeReplaced returns the record with the node named replacement in place of the node named old. A pool that selected its
// nodes by label lists them by name from then on. A pool that discovers its nodes needs no change.
func (r *Record) WithNodeReplaced(p *Pool, old, replacement string) Record {
	changed := *r
	changed.Layout = *r.Layout.DeepCopy()
	for i, entry := range changed.Layout.Pools {
		if entry.Name != p.Name || entry.Nodes == nil {
			continue
		}
		names := slices.Clone(entry.Nodes.Names)
		if entry.Nodes.Selector != nil {
			names = phrase.Names(p.Members)
		}
		if at := slices.Index(names, old); at >= 0 {
			names[at] = replacement
		}
		changed.Layout.Pools[i].Nodes = &v1alpha1.Nodes{Names: names}
	}
	return changed.withRevision(r)
}
