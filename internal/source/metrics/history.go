package metrics

import (
	"context"
	"fmt"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/infranodes/oc-infra/internal/history"
)

// The query returns a series for each reason why a node was not exempt. It also returns a series without a node for each cluster,
// which has a point for each step that had data throughout. The hub of a fleet adds the labels cluster and clusterID.
const (
	notExemptQuery = `max by (cluster, clusterID, node, status, reason) (max_over_time(%[1]s{status!="exempt"}[%[2]s]))`
	hasDataQuery   = `count by (cluster, clusterID) (max_over_time(%[1]s[%[3]s]))`
	historyQuery   = notExemptQuery + ` or ` + hasDataQuery
	// longHistoryQuery divides a long step into the shortest ones.
	longHistoryQuery = notExemptQuery + ` or count_over_time((` + hasDataQuery + `)[%[2]s:%[3]s]) >= %[4]d`
)

// ReadHistory makes one query, for all the clusters whose metrics the server has.
func ReadHistory(ctx context.Context, server *Server, r history.Range) (series []history.Series, err error) {
	err = server.query(ctx, func(ctx context.Context, api promv1.API) error {
		format := historyQuery
		if r.Step > history.MinStep {
			format = longHistoryQuery
		}
		query := fmt.Sprintf(format, history.Metric, model.Duration(r.Step), model.Duration(history.MinStep), r.Step/history.MinStep)
		answer, warnings, err := api.QueryRange(ctx, query, promv1.Range{Start: r.From.Add(r.Step), End: r.To, Step: r.Step})
		streams, _ := answer.(model.Matrix)
		for _, stream := range streams {
			label := func(name model.LabelName) string { return string(stream.Metric[name]) }
			s := history.Series{Cluster: label("cluster"), ClusterID: label("clusterID"), Node: label("node"), Status: label("status"), Reason: label("reason")}
			for _, point := range stream.Values {
				s.Times = append(s.Times, point.Timestamp.Time().UTC())
			}
			series = append(series, s)
		}
		if err == nil && len(warnings) > 0 {
			return fmt.Errorf("gave an incomplete answer (%s)", warnings[0])
		}
		return err
	})
	return series, err
}
