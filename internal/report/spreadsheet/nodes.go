package spreadsheet

import (
	"io"
	"strconv"

	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// nodeRow is one line of the CSV. A row whose node has no name stands for nodes that could not be counted.
type nodeRow struct {
	source  string
	cluster overview.Identity
	node    overview.Node
}

// Users' spreadsheets depend on the order of the columns, so add new ones at the end.
var nodeColumns = []column[nodeRow]{
	{"cluster_id", func(r nodeRow) string { return r.cluster.ID }},
	{"cluster_name", func(r nodeRow) string { return r.cluster.Name }},
	{"version", func(r nodeRow) string { return r.cluster.Version }},
	{"platform", func(r nodeRow) string { return r.cluster.Platform }},
	{"captured_at", func(r nodeRow) string { return timestamp(r.cluster.CapturedAt) }},
	{"node", func(r nodeRow) string { return r.node.Name }},
	{"role", func(r nodeRow) string { return string(r.node.Purpose) }},
	{"zone", func(r nodeRow) string { return r.node.Zone }},
	{"instance_type", func(r nodeRow) string { return r.node.InstanceType }},
	{"cpus", func(r nodeRow) string { return phrase.NumberOr(r.node.Count.CPUs, "") }},
	{"status", func(r nodeRow) string { return r.node.Count.Status() }},
	{"reason", func(r nodeRow) string { return r.node.Count.Reason }},
	{"status_without_exemptions", func(r nodeRow) string {
		return subscription.Node{Billable: r.node.Count.BillableWithoutExemptions}.Status()
	}},
	{"counted_by_telemetry", func(r nodeRow) string {
		if r.node.Name == "" {
			return ""
		}
		return strconv.FormatBool(r.node.Count.Telemetry)
	}},
	{"rules_date", func(nodeRow) string { return subscription.RulesDate }},
	{"source", func(r nodeRow) string { return r.source }},
}

// Nodes writes the nodes of every cluster. If a cluster or some of its nodes could not be read, a row says so.
func Nodes(w io.Writer, clusters []result.Member) error {
	var rows []nodeRow
	missing := func(reason string) overview.Node { return overview.Node{Count: subscription.Node{Reason: reason}} }
	for _, m := range clusters {
		if m.Error != "" {
			rows = append(rows, nodeRow{source: m.Source, node: missing("the cluster could not be read: " + m.Error)})
		}
		if m.Audit == nil {
			continue
		}
		for _, n := range m.Nodes {
			rows = append(rows, nodeRow{source: m.Source, cluster: m.Cluster, node: n})
		}
		if m.NodesUnseen != "" {
			rows = append(rows, nodeRow{source: m.Source, cluster: m.Cluster, node: missing("nodes may be missing: " + m.NodesUnseen)})
		}
	}
	return write(w, nodeColumns, rows)
}
