package report

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/guard"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// PlanDocument is a plan as JSON or YAML. Scripts depend on its keys, so a key may be added but never removed.
type PlanDocument struct {
	Cluster       overview.Identity   `json:"cluster"`
	Blocked       bool                `json:"blocked"`
	Digest        string              `json:"digest,omitempty"`
	Removes       []plan.Removal      `json:"removes"`
	Effects       []result.Effect     `json:"effects"`
	External      []plan.ExternalTask `json:"external"`
	Pools         []PoolDocument      `json:"pools"`
	Steps         []plan.Step         `json:"steps"`
	Deferred      []plan.Step         `json:"deferred"`
	Forecast      []ForecastDocument  `json:"forecast"`
	Findings      []plan.Finding      `json:"findings"`
	Unchecked     []finding.Unchecked `json:"unchecked"`
	GuardRefusals []guard.Refusal     `json:"guardRefusals"`
	Subscription  subscription.Change `json:"subscription"`
	UsageSource   cluster.UsageSource `json:"usageSource"`
	UsageNote     string              `json:"usageNote"`
	Notes         []string            `json:"notes"`
	Suggested     []string            `json:"suggested"`
	Warnings      []string            `json:"warnings"`
}

// PoolDocument is a pool as it will be after the plan.
type PoolDocument struct {
	Name       string            `json:"name"`
	Purpose    v1alpha1.Purpose  `json:"purpose"`
	Selector   map[string]string `json:"selector"`
	Taints     []corev1.Taint    `json:"taints"`
	Zones      []string          `json:"zones"`
	Nodes      []string          `json:"nodes"`
	NewNodes   int               `json:"newNodes"`
	Components []string          `json:"components"`
}

// ForecastDocument says whether one workload's pods will be scheduled.
type ForecastDocument struct {
	Namespace string   `json:"namespace"`
	Workload  string   `json:"workload"`
	Kind      string   `json:"kind"`
	Pods      int      `json:"pods"`
	Placed    int      `json:"placed"`
	Reasons   []string `json:"reasons"`
	Uncertain bool     `json:"uncertain"`
	Notes     []string `json:"notes"`
}

// NewPlanDocument converts a plan to its JSON form.
func NewPlanDocument(p *result.Plan) PlanDocument {
	return PlanDocument{
		Cluster:  p.Cluster,
		Blocked:  p.Blocked(),
		Digest:   p.Digest,
		Removes:  nonNil(p.Removes),
		Effects:  nonNil(p.Effects),
		External: nonNil(p.External),
		Pools: lists.Map(p.Pools, func(pool plan.Pool) PoolDocument {
			return PoolDocument{
				Name: pool.Name, Purpose: pool.Purpose, Selector: pool.Selector, Taints: nonNil(pool.Taints), Zones: nonNil(pool.Zones),
				Nodes: nonNil(pool.Nodes), NewNodes: len(pool.NewNodes), Components: nonNil(pool.Components),
			}
		}),
		Steps:    nonNil(p.Steps()),
		Deferred: nonNil(p.Deferred),
		Forecast: lists.Map(p.Forecast, func(r forecast.Result) ForecastDocument {
			return ForecastDocument{
				Namespace: r.Workload.Namespace, Workload: r.Workload.Name, Kind: r.Workload.Kind, Pods: r.Pods, Placed: r.Placed,
				Reasons: reasonMessages(r), Uncertain: r.Uncertain, Notes: nonNil(r.Notes),
			}
		}),
		Findings:      nonNil(p.Findings),
		Unchecked:     nonNil(p.Unchecked),
		GuardRefusals: nonNil(p.GuardRefusals),
		Subscription:  p.Subscription,
		UsageSource:   p.Before.Origin().Usage.Source(),
		UsageNote:     p.Before.Origin().Usage.Describe(),
		Notes:         nonNil(p.Notes),
		Suggested:     nonNil(p.Suggested),
		Warnings:      nonNil(p.Before.Origin().Warnings),
	}
}

// nonNil keeps an empty list from being encoded as null.
func nonNil[T any](items []T) []T { return append([]T{}, items...) }
