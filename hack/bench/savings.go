//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// savings compares savings with audit on one cluster.
func (b *bench) savings(ctx context.Context, d dataset) {
	costs := compare(ctx, b.rounds, []string{b.binary, "savings", "--from", d.dir}, []string{b.binary, "audit", "--from", d.dir})
	b.ratio(fmt.Sprintf("`savings` / `audit`, %s", d.size), costs[0], costs[1], 2)
}

var clusterID = regexp.MustCompile(`"clusterID":"[^"]*"`)

// fleet runs savings on copies of the sample cluster that have different IDs.
func (b *bench) fleet(ctx context.Context) {
	const few, many = 100, 1000
	snapshot, err := command(ctx, b.binary, "snapshot", "--from", "examples/cluster").Output()
	must(err)
	if !clusterID.Match(snapshot) {
		must(fmt.Errorf("the snapshot does not match %s", clusterID))
	}
	measure := func(clusters int) cost {
		dir := filepath.Join(b.dir, fmt.Sprint("fleet-", clusters))
		must(os.MkdirAll(dir, 0o750))
		for i := range clusters {
			must(os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".json")), clusterID.ReplaceAll(snapshot, fmt.Appendf(nil, `"clusterID":%q`, uid(i))), 0o600))
		}
		return run(ctx, b.binary, "savings", "--fleet", dir)
	}
	small, large := measure(few), measure(many)
	b.row(fmt.Sprintf("Time for each snapshot of `savings --fleet`, %d / %d snapshots", many, few),
		"%.2f", large.elapsed.Seconds()/small.elapsed.Seconds()*few/many, 1.25, fmt.Sprintf("%.1f s / %.1f s", large.elapsed.Seconds(), small.elapsed.Seconds()))
	b.row(fmt.Sprintf("Peak memory of `savings --fleet`, %d / %d snapshots", many, few),
		"%.2f", float64(large.peakMiB)/float64(small.peakMiB), 1.5, fmt.Sprintf("%d MiB / %d MiB", large.peakMiB, small.peakMiB))
}
