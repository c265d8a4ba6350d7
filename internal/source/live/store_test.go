package live

import (
	"strconv"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/internal/cluster"
)

func TestStoreKeepsTheNewerVersion(t *testing.T) {
	key := types.NamespacedName{Name: "a"}
	// A version of 0 is an absent object, and a revision of 0 one that the server did not give.
	node := func(version int) cluster.Object {
		if version == 0 {
			return nil
		}
		o := cluster.Nodes.New()
		o.SetName(key.Name)
		o.SetResourceVersion(strconv.Itoa(version))
		return o
	}
	result := func(version, at int) listResult {
		l := listResult{resourceVersion: strconv.Itoa(at)}
		if version != 0 {
			l.objects = append(l.objects, node(version))
		}
		return l
	}
	type step func(*store)
	list := func(version, at int) step { return func(s *store) { s.applyList(result(version, at)) } }
	read := func(version, at int) step {
		return func(s *store) { s.applyRead(key, result(version, at), s.objects[key]) }
	}
	event := func(version int, at uint64) step { return func(s *store) { s.applyEvent(key, node(version), at) } }

	for name, tt := range map[string]struct {
		steps []step
		want  string
	}{
		"a late event does not undo a read":         {[]step{read(12, 13), event(11, 11)}, "12"},
		"a later event replaces a read":             {[]step{read(12, 13), event(11, 11), event(14, 14)}, "14"},
		"a late event does not undo a removal":      {[]step{read(0, 13), event(11, 11)}, ""},
		"a removed object can be made again":        {[]step{read(0, 13), event(0, 12), event(14, 14)}, "14"},
		"a late deletion keeps the new object":      {[]step{read(13, 13), event(0, 12)}, "13"},
		"a slow read does not undo a deletion":      {[]step{event(0, 14), read(12, 13)}, ""},
		"a slow read does not undo a faster one":    {[]step{read(14, 14), read(12, 13)}, "14"},
		"a get has only its object's version":       {[]step{read(12, 0), event(11, 11)}, "12"},
		"a bare not-found removes":                  {[]step{read(0, 0), event(9, 9)}, ""},
		"a list removes what it lacks":              {[]step{list(0, 11)}, ""},
		"a slow list does not undo a read":          {[]step{(*store).listStarted, read(12, 13), list(9, 11)}, "12"},
		"a list from a restored server is accepted": {[]step{read(12, 13), (*store).listStarted, list(3, 4), event(5, 5)}, "5"},
	} {
		t.Run(name, func(t *testing.T) {
			var reported string
			s := newStore(func(_ types.NamespacedName, o cluster.Object) { reported = versionOf(o) })
			list(9, 10)(s)
			for _, step := range tt.steps {
				step(s)
			}
			if got := versionOf(s.objects[key]); got != tt.want || reported != tt.want {
				t.Errorf("holds version %q and reported %q, want %q", got, reported, tt.want)
			}
		})
	}
}

func versionOf(o cluster.Object) string {
	if o == nil {
		return ""
	}
	return o.GetResourceVersion()
}
