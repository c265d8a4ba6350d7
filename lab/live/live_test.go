package live_test

import (
	"testing"

	"github.com/infranodes/oc-infra/lab"
)

// The cases share one lab, and run in order: some add to it, and the last restarts it.
func TestLive(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a control plane")
	}
	c, err := lab.Start(t.Context(), lab.Options{From: []string{sample}, Bare: true, Log: t.Output()})
	must(t, err)
	t.Cleanup(c.Stop)
	for _, tt := range []struct {
		name string
		run  func(*testing.T, *lab.Cluster)
	}{
		{"a snapshot file gives the same audit as the cluster", snapshotGivesSameAudit},
		{"what a patch needs survives trimming", trimmedObjectsCanBePatched},
		{"a forbidden list is unseen", forbiddenIsUnseen},
		{"a kind that is not served is empty", unservedIsEmpty},
		{"a failing add-on is unseen", failingAddOnIsUnseen},
		{"discovery finds versions and resources", discoveryFindsKinds},
		{"requests depend on kinds and pages", requestsDependOnPages},
		{"a list restarts when its continue token expires", listRestartsOnExpiredToken},
		{"a Cache follows changes", cacheFollowsChanges},
		{"a Cache discovers a new CRD", cacheDiscoversNewCRD},
		{"a Cache survives dropped watches", cacheSurvivesDroppedWatches},
		{"a Cache survives a restart", cacheSurvivesRestart},
	} {
		t.Run(tt.name, func(t *testing.T) { tt.run(t, c) })
	}
}

const sample = "../../examples/cluster"
