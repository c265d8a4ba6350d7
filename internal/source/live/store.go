package live

import (
	"maps"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// store holds the objects of one query. Both watch events and direct reads (Cache.Refresh) write to it, in any order, and
// it keeps the newer version of each object. The caller must hold the Cache's lock.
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

// listStarted forgets the direct reads, because the list will include them. If they were kept, they would always look newer
// than the objects of a server that was restored from a backup, whose revisions are lower.
func (s *store) listStarted() { clear(s.directReads) }

// applyList replaces the objects with those of a list, except for objects that were read directly since.
func (s *store) applyList(l listResult) {
	s.watchRevision = revision(l.resourceVersion)
	next := make(map[types.NamespacedName]cluster.Object, len(l.objects))
	for key := range s.objects {
		next[key] = nil
	}
	for _, o := range l.objects {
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
func (s *store) applyEvent(key types.NamespacedName, o cluster.Object, at uint64) {
	if s.directReads[key] <= at {
		s.set(key, o)
	}
	s.watchRevision = max(s.watchRevision, at)
	maps.DeleteFunc(s.directReads, func(_ types.NamespacedName, read uint64) bool { return read <= at })
}

// applyRead applies a direct read of one object. before is the object that the store held when the read started.
func (s *store) applyRead(key types.NamespacedName, l listResult, before cluster.Object) {
	var o cluster.Object
	at := revision(l.resourceVersion)
	if len(l.objects) > 0 {
		o = l.objects[0]
		at = max(at, revision(o.GetResourceVersion()))
	}
	switch {
	case at > max(s.watchRevision, s.directReads[key]):
		s.directReads[key] = at
		s.set(key, o)
	case at == 0 && before != nil && s.objects[key] == before:
		// A "not found" response to a get has no revision, but it is newer than everything known when the request was sent.
		s.directReads[key] = max(s.watchRevision, s.directReads[key]) + 1
		s.set(key, nil)
	}
}

func (s *store) set(key types.NamespacedName, o cluster.Object) {
	old, had := s.objects[key]
	switch {
	case o == nil && !had, o != nil && had && o.GetResourceVersion() == old.GetResourceVersion():
		return
	case o == nil:
		delete(s.objects, key)
	default:
		s.objects[key] = o
	}
	s.changed(key, o)
}
