package forecast

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
)

// batch is the jobs of one call.
type batch struct {
	sim *Simulation
	// jobs leaves out those with no fresh pods.
	jobs []*job
	// floating are the pods of earlier calls that might be elsewhere.
	floating []*pod
	// movers are the floating, old and fresh pods, and start is where they were when the call began.
	movers []*pod
	start  arrangement
	crowd  *crowd
}

// arrangement says where some pods are.
type arrangement map[*pod]*node

func arrangementOf(pods []*pod) arrangement {
	a := make(arrangement, len(pods))
	for _, p := range pods {
		a[p] = p.node
	}
	return a
}

// restore puts pods where the arrangement has them. It unbinds those that it lacks.
func (a arrangement) restore(pods []*pod) {
	for _, p := range pods {
		if p.node != a[p] {
			p.move(a[p])
		}
	}
}

func unbind(pods []*pod) { arrangement(nil).restore(pods) }

// run carries out jobs at the same time, and returns a Result for each.
func (sim *Simulation) run(jobs []*job) []Result {
	for _, j := range jobs {
		if len(j.fresh) == 0 {
			sim.history.stop(j.old...)
		}
	}
	b := sim.newBatch(filter.Where(jobs, func(j *job) bool { return len(j.fresh) > 0 }))
	if len(b.jobs) > 0 {
		b.prove()
		sim.history.add(b)
		b.play()
		b.settleDoubts()
		b.searchHistory()
	}
	results := make([]Result, len(jobs))
	for i, j := range jobs {
		results[i] = sim.result(j)
	}
	b.finish()
	return results
}

func (sim *Simulation) newBatch(jobs []*job) *batch {
	b := &batch{sim: sim, jobs: jobs}
	b.floating = filter.Where(sim.floating, func(p *pod) bool { return p.bound() && len(p.reach) > 1 })
	enlist := func(pods []*pod) {
		for _, p := range filter.Where(pods, func(p *pod) bool { return !p.moving }) {
			p.moving = true
			b.movers = append(b.movers, p)
		}
	}
	enlist(b.floating)
	for _, j := range jobs {
		for _, p := range j.old {
			if p.retiring = true; !p.moving {
				p.reach = []*node{p.node}
			}
		}
		enlist(j.old)
		enlist(j.fresh)
	}
	b.start = arrangementOf(b.movers)
	return b
}

// prove finds each fresh pod's reach, and settles the jobs that counting can. Both look at the cluster without its movers.
func (b *batch) prove() {
	unbind(b.movers)
	defer b.start.restore(b.movers)
	for _, j := range b.jobs {
		j.rules = b.sim.rulesFor(j.fresh[0])
		v := j.rules.look()
		for _, p := range j.fresh {
			if p != p.twin {
				p.volumes, p.reach = p.twin.volumes, p.twin.reach
			} else if j.refusal == nil {
				p.volumes = b.sim.volumesOf(p)
				p.reach = filter.Where(j.rules.allowed, func(n *node) bool { return v.open(p, n) && p.mounts(n) })
			}
		}
	}
	b.crowd = b.weigh()
	for _, j := range b.jobs {
		j.sure = b.crowd.alwaysFits(j)
		j.stuck = !j.sure && j.neverFits()
	}
}

// play runs the jobs to their end the way the scheduler tends to. Those with the least choice and the largest pods go
// first, which makes it the best case more often.
func (b *batch) play() {
	jobs := slices.Clone(b.jobs)
	slices.SortStableFunc(jobs, func(x, y *job) int {
		p, q := x.fresh[0], y.fresh[0]
		return cmp.Or(cmp.Compare(len(p.reach), len(q.reach)), slices.Compare(q.requests(), p.requests()))
	})
	for progress := true; progress; {
		progress = false
		for _, j := range jobs {
			for t := b.sim.tasteOf(j); j.step(t); {
				progress = true
			}
		}
		jobs = filter.Where(jobs, func(j *job) bool { return !j.done() })
	}
}

// step starts or stops one pod, and reports whether it could.
func (j *job) step(t taste) bool {
	stop, start := j.pace.next(j)
	if len(stop) > 0 {
		stop[0].move(nil)
		return true
	}
	for _, p := range start {
		if nodes := p.feasible(); len(nodes) > 0 {
			p.move(t.pick(p, nodes))
			return true
		}
	}
	return false
}

// finish makes the outcome last.
func (b *batch) finish() {
	for _, p := range b.movers {
		p.moving, p.retiring = false, false
	}
	b.sim.floating = b.floating
	if b.retiresPlacedPods() || !allDone(b.jobs) {
		b.sim.history.forget()
	}
	for _, j := range b.jobs {
		removeAll(filter.Where(j.old, (*pod).unbound))
		// These were never created.
		removeAll(filter.Where(j.fresh, func(p *pod) bool { return j.refusal != nil || p.replaces != nil && p.replaces.bound() }))
		b.sim.floating = append(b.sim.floating, j.fresh...)
	}
}

func (sim *Simulation) result(j *job) Result {
	r := Result{Workload: j.workload, Pods: len(j.kept) + len(j.fresh), Reasons: sim.explain(j), Uncertain: j.uncertain || j.found.uncertain, Notes: j.notes}
	if j.found.note != "" {
		r.Notes = append(r.Notes, j.found.note)
	}
	for _, p := range filter.Where(slices.Concat(j.kept, j.fresh), (*pod).bound) {
		r.Placed++
		r.Nodes = append(r.Nodes, p.node.Name)
	}
	var unmeasured []*node
	for _, p := range filter.Where(j.fresh, (*pod).bound) {
		if p.node.unmeasured() {
			unmeasured = filter.AppendNew(unmeasured, p.node)
		} else if why := sim.objects.Unseen(cluster.Pods, ""); why != "" && !p.node.planned {
			r.Notes = filter.AppendNew(r.Notes, "pods that were not seen may take room: "+why)
		}
	}
	r.noteUnmeasured(unmeasured)
	if ns := j.workload.Namespace; len(j.fresh) > 0 && sim.objects.Namespace(ns) == nil && sim.objects.Unseen(cluster.Namespaces, "") != "" {
		r.Notes = append(r.Notes, fmt.Sprintf("namespace %s was not seen, so its default node selector and tolerations were not checked", ns))
	}
	return r
}
