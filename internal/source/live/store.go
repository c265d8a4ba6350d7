package live

import (
	"maps"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// store holds the objects of one query. Watch events and direct reads (Cache.Refresh) can arrive in any order, so the store
// compares revisions and keeps the newer version of each object. A revision is a resourceVersion as a number. The caller
// must hold the Cache's lock.
type store struct {
	objects map[types.NamespacedName]cluster.Object
	// watchRevision is the revision of the latest list or watch event.
	watchRevision uint64
	// directReads has the revision of each direct read that is newer than watchRevision.
	directReads map[types.NamespacedName]uint64
	// changed is called for each change. A nil object is a deletion.
	changed func(types.NamespacedName, cluster.Object)
}

func newStore(changed func(types.NamespacedName, cluster.Object)) *store {
	return &store{objects: map[types.NamespacedName]cluster.Object{}, directReads: map[types.NamespacedName]uint64{}, changed: changed}
}

// revision parses a resourceVersion, or returns 0 if it is missing. Within a resource, later versions are greater numbers.
func revision(resourceVersion string) uint64 {
	n, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return n
}

func keyOf(o cluster.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}
}

// listStarted forgets the revisions of the direct reads, because the new list will be at least as recent. This matters after
// etcd is restored from a backup: the server's revisions are then lower, and the old direct reads would always look newer.
func (s *store) listStarted() { clear(s.directReads) }

// applyList replaces the stored objects with the result of a list. It keeps any object whose direct read is newer than the
// list.
func (s *store) applyList(result listResult) {
	s.watchRevision = revision(result.resourceVersion)
	next := make(map[types.NamespacedName]cluster.Object, len(result.objects))
	for key := range s.objects {
		next[key] = nil // The object is deleted, unless the list has it.
	}
	for _, o := range result.objects {
		next[keyOf(o)] = o
		s.watchRevision = max(s.watchRevision, revision(o.GetResourceVersion()))
	}
	for key, o := range next {
		if s.directReads[key] <= s.watchRevision {
			s.set(key, o)
		}
	}
}

// applyEvent applies a watch event. A nil object is a deletion.
func (s *store) applyEvent(key types.NamespacedName, o cluster.Object, eventRevision uint64) {
	if s.directReads[key] <= eventRevision {
		s.set(key, o)
	}
	s.watchRevision = max(s.watchRevision, eventRevision)
	maps.DeleteFunc(s.directReads, func(_ types.NamespacedName, readRevision uint64) bool { return readRevision <= eventRevision })
}

// applyRead applies a direct read of one object. before is the object that the store held when the read started.
func (s *store) applyRead(key types.NamespacedName, result listResult, before cluster.Object) {
	var o cluster.Object
	readRevision := revision(result.resourceVersion)
	if len(result.objects) > 0 {
		o = result.objects[0]
		readRevision = max(readRevision, revision(o.GetResourceVersion()))
	}
	switch {
	case readRevision > max(s.watchRevision, s.directReads[key]):
		s.directReads[key] = readRevision
		s.set(key, o)
	case readRevision == 0 && before != nil && s.objects[key] == before:
		// A "not found" response to a get has no revision, but it is newer than everything known when the request was sent.
		s.directReads[key] = max(s.watchRevision, s.directReads[key]) + 1
		s.set(key, nil)
	}
}

// set stores an object, or deletes it if o is nil. It calls changed unless the store already has that version.
func (s *store) set(key types.NamespacedName, o cluster.Object) {
	old, exists := s.objects[key]
	switch {
	case o == nil && !exists:
		return
	case o == nil:
		delete(s.objects, key)
	case exists && o.GetResourceVersion() == old.GetResourceVersion():
		return
	default:
		s.objects[key] = o
	}
	s.changed(key, o)
}
