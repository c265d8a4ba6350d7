package metrics

import (
	"context"
	"fmt"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/infranodes/oc-infra/internal/history"
)

// historyQuery returns a series for each reason why a node was not exempt. It also returns a series without a node for each
// cluster, which shows when there was data. The hub of a fleet adds the labels cluster and clusterID.
const historyQuery = `max by (cluster, clusterID, node, status, reason) (max_over_time(%[1]s{status!="exempt"}[%[2]s]))` +
	` or count by (cluster, clusterID) (max_over_time(%[1]s[%[2]s]))`

// ReadHistory makes one query, for all the clusters whose metrics the server has.
func ReadHistory(ctx context.Context, server *Server, r history.Range) (series []history.Series, err error) {
	err = server.query(ctx, func(ctx context.Context, api promv1.API) error {
		query := fmt.Sprintf(historyQuery, history.Metric, model.Duration(r.Step))
		answer, _, err := api.QueryRange(ctx, query, promv1.Range{Start: r.From.Add(r.Step), End: r.To, Step: r.Step})
		streams, _ := answer.(model.Matrix)
		for _, stream := range streams {
			label := func(name model.LabelName) string { return string(stream.Metric[name]) }
			s := history.Series{Cluster: label("cluster"), ClusterID: label("clusterID"), Node: label("node"), Status: label("status"), Reason: label("reason")}
			for _, point := range stream.Values {
				s.Times = append(s.Times, point.Timestamp.Time().UTC())
			}
			series = append(series, s)
		}
		return err
	})
	return series, err
}
