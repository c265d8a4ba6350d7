package forecast

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/infranodes/oc-infra/internal/filter"
)

// searchBudget bounds one search, in checks of a node or pod. It comes to some tens of milliseconds.
const searchBudget = 1_000_000

// search tries every order of events and every choice of node, for jobs that bear on each other and on no others.
type search struct {
	jobs []*job
	// stages are those still to play, of which the last has the jobs.
	stages   []stage
	floating []*pod
	movers   []*pod
	// doubtful are the jobs that counting did not settle. fits and fails record what has been seen of them.
	doubtful    []*job
	fits, fails map[*job]bool

	best      arrangement
	bestScore [2]int
	// perfect is set once an end is known in which all pods fit that can.
	perfect bool

	seed    maphash.Seed
	state   uint64
	visited map[uint64]bool
	budget  int
}

func newSearch(jobs []*job, floating []*pod) *search {
	return &search{
		jobs: jobs, stages: []stage{{jobs: jobs}}, floating: floating, fits: map[*job]bool{}, fails: map[*job]bool{},
		seed: maphash.MakeSeed(), visited: map[uint64]bool{}, budget: searchBudget,
	}
}

// settleDoubts decides the jobs that counting left open, and leaves the cluster in the best case found.
func (b *batch) settleDoubts() {
	if !slices.ContainsFunc(b.jobs, (*job).doubtful) {
		return
	}
	b.loosenFloating()
	for _, group := range b.groups() {
		s := newSearch(
			filter.Where(b.jobs, func(j *job) bool { return slices.Contains(group, j) }),
			filter.Where(b.floating, func(p *pod) bool { return slices.Contains(group, p.job) }))
		if s.doubtful = filter.Where(s.jobs, (*job).doubtful); len(s.doubtful) > 0 {
			s.run(b.start)
		}
	}
}

// loosenFloating leaves placed pods only their rivals, which still hold and of which there may be new ones.
func (b *batch) loosenFloating() {
	for i, p := range b.floating {
		if i == 0 || p.job != b.floating[i-1].job {
			p.job.rules = &rules{rivals: b.sim.rivalsOf(p), soloKeys: p.job.rules.soloKeys}
		}
	}
}

// groups parts the batch's jobs, and those of its floating pods, so that no group's choices bear on another.
func (b *batch) groups() [][]*job {
	var jobs []*job
	leaders := map[*job]*job{}
	leader := func(j *job) *job {
		for leaders[j] != j {
			leaders[j] = leaders[leaders[j]]
			j = leaders[j]
		}
		return j
	}
	join := func(x, y *job) { leaders[leader(x)] = leader(y) }
	jobOf := map[*pod]*job{}
	claim := func(j *job, pods ...*pod) {
		if leaders[j] == nil {
			leaders[j], jobs = j, append(jobs, j)
		}
		for _, p := range pods {
			if earlier := jobOf[p]; earlier != nil {
				join(earlier, j)
			}
			jobOf[p] = j
		}
	}
	for _, p := range b.floating {
		claim(p.job, p)
	}
	for _, j := range b.jobs {
		claim(j, slices.Concat(j.old, j.fresh)...)
	}
	for _, j := range jobs {
		for _, p := range filter.Where(j.rules.related(), (*pod).isMoving) {
			join(j, jobOf[p])
		}
	}
	contender := make([]*job, b.sim.nodeIDs)
	for _, p := range b.movers {
		j := jobOf[p]
		for _, n := range p.reach {
			if other := contender[n.id]; other == nil {
				contender[n.id] = j
			} else if b.crowd.tight[n.id] {
				join(j, other)
			}
		}
	}
	members := map[*job][]*job{}
	for _, j := range jobs {
		members[leader(j)] = append(members[leader(j)], j)
	}
	var groups [][]*job
	for _, j := range filter.Where(jobs, func(j *job) bool { return leaders[j] == j }) {
		groups = append(groups, members[j])
	}
	return groups
}

// run expects the cluster as play left it.
func (s *search) run(start arrangement) {
	s.movers = slices.Clone(s.floating)
	for _, j := range s.jobs {
		s.movers = append(filter.AppendNew(s.movers, j.old...), j.fresh...)
	}
	s.record()
	start.restore(s.movers)
	unbind(s.floating)
	s.replay(0)
	s.conclude()
}

// conclude leaves the cluster in the best case found, and gives each doubtful job its verdict.
func (s *search) conclude() {
	s.best.restore(s.movers)
	for _, j := range s.doubtful {
		switch {
		case s.fits[j] && !j.done() && s.budget > 0:
			// No choice fits them all, so that the shortfall is certain even if its victim is not.
			j.found = verdict{false, "it competes with other pods for the same places, so one of those may stay Pending instead"}
		case s.fits[j] && s.fails[j]:
			j.found = verdict{true, "whether all its pods fit depends on which nodes the scheduler picks, and in what order pods start"}
		case s.budget > 0:
			j.found = verdict{}
		case j.done():
			j.found = verdict{true, "its pods can fit, but so narrowly that other choices by the scheduler might leave one Pending"}
		default:
			j.found = verdict{true, "no way was found to fit all its pods, but there were too many to try them all"}
		}
	}
}

func (s *search) over() bool {
	return s.budget <= 0 || s.perfect && !slices.ContainsFunc(s.doubtful, func(j *job) bool { return !s.fits[j] || !s.fails[j] })
}

// replay tries the floating pods, from the ith on, in each place that they may have been given.
func (s *search) replay(i int) {
	if i == len(s.floating) {
		// A floating pod that is not yet placed must not pass for the same pod once it has been stopped.
		s.state++
		s.explore()
		s.state--
		return
	}
	p := s.floating[i]
	v := p.job.rules.look()
	s.budget -= len(p.reach) + len(s.movers)
	for _, n := range p.reach {
		if v.open(p, n) {
			s.try(p, n, func() { s.replay(i + 1) })
		}
	}
}

// explore tries each thing that can happen next.
func (s *search) explore() {
	ended := true
	s.budget -= len(s.movers)
	jobs := s.stages[0].jobs
	for _, j := range jobs {
		stop, start := j.pace.next(j)
		for _, p := range stop {
			ended = false
			s.try(p, nil, s.explore)
		}
		for _, p := range start {
			if s.over() {
				return
			}
			s.budget -= len(p.reach) + j.rules.size()
			for _, n := range p.feasible() {
				ended = false
				s.try(p, n, s.explore)
			}
		}
	}
	switch {
	case ended && len(s.stages) == 1:
		s.record()
	case ended && allDone(jobs):
		// A run does not get past a stage that leaves a pod Pending, and that stage's own Results have said so.
		s.advance()
	}
}

// advance goes on with the next stage.
func (s *search) advance() {
	stages := s.stages
	s.stages = stages[1:]
	s.state++
	for p := range stages[1].stopped {
		p.move(nil)
	}
	s.explore()
	for p, n := range stages[1].stopped {
		p.move(n)
	}
	s.state--
	s.stages = stages
}

// try moves a pod, goes on from there unless that state has been seen, and moves the pod back.
func (s *search) try(p *pod, to *node, then func()) {
	from := p.node
	change := s.hash(p, to) - s.hash(p, from)
	if s.visited[s.state+change] || s.over() {
		return
	}
	s.state += change
	s.visited[s.state] = true
	p.move(to)
	then()
	p.move(from)
	s.state -= change
}

// hash gives a state's hash when summed over its pods. Twins that trade places leave the sum as it is.
func (s *search) hash(p *pod, n *node) uint64 {
	return maphash.Comparable(s.seed, struct {
		p        *pod
		n        *node
		retiring bool
	}{cmp.Or(p.twin, p), n, p.retiring})
}

// record takes note of a state in which nothing more happens.
func (s *search) record() {
	var score [2]int
	perfect := true
	for _, j := range s.jobs {
		if j.done() {
			s.fits[j] = true
			score[0]++
		} else {
			s.fails[j] = true
			perfect = perfect && j.stuck
		}
		score[1] += count(j.fresh, (*pod).bound)
	}
	if s.best == nil || slices.Compare(score[:], s.bestScore[:]) > 0 {
		s.best, s.bestScore, s.perfect = arrangementOf(s.movers), score, perfect
	}
}
