package sizing

import "testing"

func TestWithOneNodeLost(t *testing.T) {
	load := func(replicas int, memory int64) Load { return Load{Replicas: replicas, Each: Amount{Memory: memory}} }
	exclusive, growing := load(2, 10), load(2, 10)
	exclusive.onePerNode, growing.MemoryBytesPerDay = true, 1
	for name, c := range map[string]struct {
		loads       []Load
		nodes, days int
		want        int64
	}{
		"a node has one replica of each pair, and the single pods": {[]Load{load(2, 10), load(2, 3), load(1, 1)}, 3, 0, 14},
		"the last node has everything":                             {[]Load{load(2, 10), load(1, 1)}, 2, 0, 21},
		"anti-affinity keeps a second replica off it":              {[]Load{exclusive, load(1, 1)}, 2, 0, 11},
		"a large pool shares the single pods":                      {[]Load{load(1, 4), load(1, 4), load(1, 4), load(1, 4), load(1, 4)}, 5, 0, 8},
		"growth":                                                   {[]Load{growing}, 3, 30, 40},
		"a workload without replicas":                              {[]Load{load(0, 10)}, 3, 0, 0},
	} {
		if got := WithOneNodeLost(c.loads, c.nodes, c.days).Memory; got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
