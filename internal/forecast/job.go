package forecast

import (
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
)

// job starts pods of one shape, and stops those that they replace.
type job struct {
	workload cluster.Ref
	// kept pods stay, fresh ones are to start and old ones to stop.
	kept, fresh, old []*pod
	pace             pace
	// refusal is set if admission would not let the fresh pods be created.
	refusal *Reason
	rules   *rules

	// sure and stuck are set if counting shows that the fresh pods always fit, or never do.
	sure, stuck bool
	// found is what the search made of the job otherwise.
	found verdict
	// uncertain is set for a reason that no search removes.
	uncertain bool
	notes     []string
}

type verdict struct {
	uncertain bool
	note      string
}

// pace is a controller's strategy.
type pace interface {
	// next returns the pods that the controller would stop now, and those that it would have waiting for a node.
	next(j *job) (stop, start []*pod)
	// atStall bounds how many of the job's fresh and old pods are bound when a fresh one waits for good.
	atStall(j *job) int
}

func (j *job) done() bool { return !slices.ContainsFunc(j.fresh, (*pod).unbound) }

func allDone(jobs []*job) bool { return count(jobs, (*job).done) == len(jobs) }

// doubtful reports whether counting left the job open.
func (j *job) doubtful() bool { return !j.sure && !j.stuck }

func (j *job) doubt(note string) {
	j.uncertain, j.notes = true, filter.AppendNew(j.notes, note)
}

// waiting returns the unbound fresh pods, one of each set of twins.
func (j *job) waiting() []*pod {
	var pods []*pod
	for _, p := range j.fresh {
		if p.unbound() && (len(pods) == 0 || pods[len(pods)-1].twin != p.twin) {
			pods = append(pods, p)
		}
	}
	return pods
}

// atOnce creates every pod straight away. Its job has no old pods.
type atOnce struct{}

func (atOnce) next(j *job) (stop, start []*pod) { return nil, j.waiting() }
func (atOnce) atStall(j *job) int               { return len(j.fresh) - 1 }

// rolling is a Deployment's rolling update, which keeps the number of fresh and old pods within bounds.
type rolling struct{ least, most int }

func (r rolling) next(j *job) (stop, start []*pod) {
	old := filter.Where(j.old, (*pod).bound)
	running := len(old) + count(j.fresh, (*pod).bound)
	if running > r.least {
		stop = old
	}
	if running < r.most {
		start = j.waiting()
	}
	return stop, start
}

func (r rolling) atStall(j *job) int { return max(r.least, len(j.fresh)-1) }

// byOrdinal is a StatefulSet's update: missing pods are created, and the others replaced one at a time from the last.
type byOrdinal struct{ parallel bool }

func (o byOrdinal) next(j *job) (stop, start []*pod) {
	start = filter.Where(j.fresh, func(p *pod) bool { return p.unbound() && p.replaces == nil })
	if len(start) > 0 && !o.parallel {
		return nil, start[:1]
	}
	for _, p := range slices.Backward(j.fresh) {
		switch {
		case p.bound():
		case p.replaces != nil && p.replaces.bound():
			return []*pod{p.replaces}, start
		default:
			return nil, filter.AppendNew(start, p)
		}
	}
	return nil, nil
}

func (byOrdinal) atStall(j *job) int { return len(j.fresh) - 1 }
