// Package cluster defines the Snapshot: the objects that were read from a cluster, and a record of what could not be read.
package cluster

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Snapshot is the state of a cluster at one moment. It is immutable: do not modify the objects and slices that it returns.
// With and Without return new Snapshots that share the unchanged objects.
type Snapshot struct {
	origin  Origin
	objects map[schema.GroupKind][]Object // each sorted by namespace and name

	podsOnce sync.Once
	pods     podIndex
}

// Origin says how a Snapshot was read.
type Origin struct {
	// Live is set when the source is an API server.
	Live bool
	// CapturedAt is zero if the input has no timestamp.
	CapturedAt time.Time
	Coverage   Coverage
	// Warnings describe problems in the input, such as files that could not be parsed.
	Warnings []string
	// Usage is the CPU and memory that workloads were measured to use.
	Usage Usage
}

// New builds a Snapshot. Of two objects with the same kind, namespace and name, it keeps the later one.
func New(origin Origin, objects ...Object) *Snapshot {
	return (&Snapshot{origin: origin, objects: map[schema.GroupKind][]Object{}}).With(objects...)
}

// Origin says how the Snapshot was read.
func (s *Snapshot) Origin() Origin { return s.origin }

// WithCaptureTime returns the Snapshot as if it had been captured at another time, for the rules that ask how long a state has lasted.
func WithCaptureTime(s *Snapshot, now time.Time) *Snapshot {
	next := &Snapshot{origin: s.origin, objects: s.objects}
	next.origin.CapturedAt = now
	return next
}

// With returns a Snapshot in which these objects are added or replaced.
func (s *Snapshot) With(objects ...Object) *Snapshot {
	added := map[schema.GroupKind][]Object{}
	for _, o := range slices.Backward(objects) {
		kind := o.GetObjectKind().GroupVersionKind().GroupKind()
		added[kind] = append(added[kind], o)
	}
	next := &Snapshot{origin: s.origin, objects: maps.Clone(s.objects)}
	for kind, list := range added {
		// The list is in reverse order, so of two objects with the same name, the stable sort and CompactFunc keep the later one.
		slices.SortStableFunc(list, byName)
		list = slices.CompactFunc(list, func(a, b Object) bool { return byName(a, b) == 0 })
		next.objects[kind] = merge(s.objects[kind], list)
	}
	return next
}

// merge joins two sorted lists, and an added object replaces an old one of the same name. It does not sort again, because a plan
// often adds a few pods to tens of thousands.
func merge(old, added []Object) []Object {
	merged := make([]Object, 0, len(old)+len(added))
	for _, o := range added {
		i, replaces := slices.BinarySearchFunc(old, o, byName)
		merged = append(merged, old[:i]...)
		merged = append(merged, o)
		if replaces {
			i++
		}
		old = old[i:]
	}
	return append(merged, old...)
}

func byName(a, b Object) int { return compareName(a, b.GetNamespace(), b.GetName()) }

// Without returns a Snapshot that lacks these objects.
func (s *Snapshot) Without(refs ...Ref) *Snapshot {
	removed := map[Object]bool{}
	kinds := map[schema.GroupKind]bool{}
	for _, ref := range refs {
		if o := s.Get(ref); o != nil {
			removed[o] = true
			kinds[ref.GroupKind()] = true
		}
	}
	next := &Snapshot{origin: s.origin, objects: maps.Clone(s.objects)}
	for kind := range kinds {
		next.objects[kind] = slices.DeleteFunc(slices.Clone(s.objects[kind]), func(o Object) bool { return removed[o] })
	}
	return next
}

// Get returns the object, or nil. Nil means that the object does not exist only if WhyIncomplete returns "".
func (s *Snapshot) Get(ref Ref) Object {
	return find(s.objects[ref.GroupKind()], ref.Namespace, ref.Name)
}

// Objects returns the objects of a kind, sorted by namespace and name.
func (s *Snapshot) Objects(kind Kind) []Object { return s.objects[kind.GroupKind()] }

// List returns the objects of a kind as their Go type, in a slice that the caller owns.
func List[T Object](s *Snapshot, kind Kind) []T {
	objects := s.Objects(kind)
	list := make([]T, 0, len(objects))
	for _, o := range objects {
		if t, ok := o.(T); ok {
			list = append(list, t)
		}
	}
	return list
}

// Get returns one object as its Go type, or nil.
func Get[T Object](s *Snapshot, kind Kind, namespace, name string) T {
	t, _ := find(s.Objects(kind), namespace, name).(T)
	return t
}

func find(list []Object, namespace, name string) Object {
	i, found := slices.BinarySearchFunc(list, name, func(o Object, name string) int { return compareName(o, namespace, name) })
	if !found {
		return nil
	}
	return list[i]
}

func compareName(o Object, namespace, name string) int {
	return cmp.Or(cmp.Compare(o.GetNamespace(), namespace), cmp.Compare(o.GetName(), name))
}
