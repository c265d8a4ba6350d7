package forecast

import (
	"maps"
	"slices"

	"github.com/infranodes/oc-infra/internal/filter"
)

// history is the latest batches, as far back as nothing else has changed the nodes or their pods. A search that plays
// them again leaves out the places that their pods could not have been given.
type history struct {
	stages []stage
	// stopped has the pods that have gone since the last stage, and where they were.
	stopped arrangement
}

// stage is a batch as it began.
type stage struct {
	jobs []*job
	// rules are kept here because loosenFloating replaces a job's own.
	rules map[*job]*rules
	// old has the pods that the jobs stop, and stopped those that went at once before the jobs began.
	old, stopped arrangement
}

// stop removes pods ahead of a batch.
func (h *history) stop(pods ...*pod) {
	for _, p := range pods {
		if p.job != nil {
			// The search takes a job's pods to be interchangeable, which they no longer are.
			h.forget()
		} else if len(h.stages) > 0 {
			h.stopped[p] = p.node
		}
		p.remove()
	}
}

func (h *history) forget() { *h = history{} }

// add records a batch whose rules are known.
func (h *history) add(b *batch) {
	if b.retiresPlacedPods() {
		h.forget()
	}
	s := stage{jobs: b.jobs, rules: map[*job]*rules{}, old: arrangement{}, stopped: h.stopped}
	for _, j := range b.jobs {
		s.rules[j] = j.rules
		maps.Copy(s.old, arrangementOf(j.old))
	}
	h.stages, h.stopped = append(h.stages, s), arrangement{}
}

// retiresPlacedPods reports whether the batch stops a pod that an earlier one started.
func (b *batch) retiresPlacedPods() bool {
	return slices.ContainsFunc(b.jobs, func(j *job) bool {
		return slices.ContainsFunc(j.old, func(p *pod) bool { return p.job != nil })
	})
}

// searchHistory tries to decide the jobs that are still uncertain, by a search that starts from the first stage.
func (b *batch) searchHistory() {
	stages := b.sim.history.stages
	if len(stages) < 2 || !slices.ContainsFunc(b.jobs, func(j *job) bool { return j.found.uncertain }) {
		return
	}
	start := arrangement{}
	var movers []*pod
	for _, st := range stages {
		maps.Copy(start, st.old)
		maps.Copy(start, st.stopped)
		movers = slices.AppendSeq(movers, maps.Keys(st.stopped))
		for _, j := range st.jobs {
			movers = slices.Concat(movers, j.old, j.fresh)
			defer func(loose *rules) { j.rules = loose }(j.rules)
			j.rules = st.rules[j]
		}
	}
	s := newSearch(b.jobs, filter.Where(b.floating, func(p *pod) bool { return !slices.Contains(movers, p) }))
	s.stages, s.doubtful, s.movers = stages, filter.Where(b.jobs, (*job).doubtful), filter.AppendNew(movers, s.floating...)

	shown := arrangementOf(s.movers)
	start.restore(s.movers)
	unbind(s.floating)
	s.replay(0)
	if s.budget <= 0 || s.best == nil {
		shown.restore(s.movers)
		return
	}
	s.conclude()
}
