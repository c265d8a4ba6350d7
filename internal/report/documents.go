package report

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// PlanDocument is a plan as JSON or YAML. Scripts depend on its keys: they can be added to, but never taken back.
type PlanDocument struct {
	Cluster      overview.Identity   `json:"cluster"`
	Blocked      bool                `json:"blocked"`
	Removes      []plan.Removal      `json:"removes"`
	Pools        []PoolDocument      `json:"pools"`
	Steps        []plan.Step         `json:"steps"`
	Deferred     []plan.Step         `json:"deferred"`
	Forecast     []ForecastDocument  `json:"forecast"`
	Findings     []plan.Finding      `json:"findings"`
	Unchecked    []finding.Unchecked `json:"unchecked"`
	Subscription subscription.Change `json:"subscription"`
	Notes        []string            `json:"notes"`
	Suggested    []string            `json:"suggested"`
	Warnings     []string            `json:"warnings"`
}

// PoolDocument is a pool as it will be.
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

// ForecastDocument is what becomes of one workload's pods.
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

// NewPlanDocument describes a plan.
func NewPlanDocument(p *plan.Plan) PlanDocument {
	return PlanDocument{
		Cluster: overview.Identify(p.Before),
		Blocked: p.Blocked(),
		Removes: list(p.Removes),
		Pools: each(p.Pools, func(pool plan.Pool) PoolDocument {
			return PoolDocument{
				Name: pool.Name, Purpose: pool.Purpose, Selector: pool.Selector, Taints: list(pool.Taints), Zones: list(pool.Zones),
				Nodes: list(pool.Nodes), NewNodes: len(pool.NewNodes), Components: list(pool.Components),
			}
		}),
		Steps:    list(p.Steps()),
		Deferred: list(p.Deferred),
		Forecast: each(p.Forecast, func(r forecast.Result) ForecastDocument {
			return ForecastDocument{
				Namespace: r.Workload.Namespace, Workload: r.Workload.Name, Kind: r.Workload.Kind, Pods: r.Pods, Placed: r.Placed,
				Reasons: each(r.Reasons, func(reason forecast.Reason) string { return reason.Message }), Uncertain: r.Uncertain, Notes: list(r.Notes),
			}
		}),
		Findings:     list(p.Findings),
		Unchecked:    list(p.Unchecked),
		Subscription: compare(p),
		Notes:        list(p.Notes),
		Suggested:    list(p.Suggested),
		Warnings:     list(p.Before.Origin().Warnings),
	}
}
