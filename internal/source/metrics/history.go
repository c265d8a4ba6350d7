package metrics

import (
	"context"
	"fmt"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/infranodes/oc-infra/internal/history"
)

// The history query has two parts. notExemptQuery returns a series for each node and each reason why it was not exempt.
// hasDataQuery returns one series for each cluster, without a node label, which has a point for each step without a gap in
// the data. The hub of a fleet adds the labels cluster and clusterID.
//
// The format arguments are 1: the metric, 2: the step, 3: history.MinStep, and 4: the step divided by history.MinStep.
const (
	notExemptQuery = `max by (cluster, clusterID, node, status, reason) (max_over_time(%[1]s{status!="exempt"}[%[2]s]))`
	hasDataQuery   = `count by (cluster, clusterID) (max_over_time(%[1]s[%[3]s]))`
	historyQuery   = notExemptQuery + ` or ` + hasDataQuery
	// longHistoryQuery is for a step that is longer than history.MinStep. It requires data in each MinStep of the step.
	longHistoryQuery = notExemptQuery + ` or count_over_time((` + hasDataQuery + `)[%[2]s:%[3]s]) >= %[4]d`
)

// ReadHistory returns the history of every cluster whose metrics the server has. It makes a single query.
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
			series = append(series, toSeries(stream))
		}
		if err == nil && len(warnings) > 0 {
			return fmt.Errorf("gave an incomplete answer (%s)", warnings[0])
		}
		return err
	})
	return series, err
}

func toSeries(stream *model.SampleStream) history.Series {
	label := func(name model.LabelName) string { return string(stream.Metric[name]) }
	series := history.Series{
		Cluster: label("cluster"), ClusterID: label("clusterID"),
		Node: label("node"), Status: label("status"), Reason: label("reason"),
	}
	for _, point := range stream.Values {
		series.Times = append(series.Times, point.Timestamp.Time().UTC())
	}
	return series
}
