package spreadsheet

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/subscription"
)

func TestFleet(t *testing.T) {
	east := &result.Audit{Overview: overview.Overview{
		Cluster: overview.Identity{ID: "id-1", Name: "east", Version: "4.20.1", Platform: "AWS", CapturedAt: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)},
		Nodes: []overview.Node{
			{Name: "a", Purpose: subscription.Infra, Zone: "z1", InstanceType: "m6i.xlarge", Count: subscription.Node{
				CPUs: new(4), Billable: new(false), BillableWithoutExemptions: new(true), Reason: `it runs "x", which is exempt`,
			}},
			{Name: "b", Purpose: subscription.Worker, Count: subscription.Node{Billable: new(true), BillableWithoutExemptions: new(true), Telemetry: true}},
		},
	}}
	blind := &result.Audit{Overview: overview.Overview{Cluster: overview.Identity{ID: "id-2"}, NodesUnseen: "listing nodes is forbidden"}}
	var out strings.Builder
	err := Nodes(&out, []result.Member{
		{Source: "east", Audit: east}, {Source: "again", SameAs: "east"}, {Source: "blind", Audit: blind}, {Source: "down", Error: "refused"},
	})
	want := strings.ReplaceAll(`cluster_id,cluster_name,version,platform,captured_at,node,role,zone,instance_type,cpus,status,reason,status_without_exemptions,counted_by_telemetry,rules_date,source
id-1,east,4.20.1,AWS,2026-03-01T09:00:00Z,a,infra,z1,m6i.xlarge,4,exempt,"it runs ""x"", which is exempt",billable,false,DATE,east
id-1,east,4.20.1,AWS,2026-03-01T09:00:00Z,b,worker,,,,billable,,billable,true,DATE,east
id-2,,,,,,,,,,unknown,nodes may be missing: listing nodes is forbidden,unknown,,DATE,blind
,,,,,,,,,,unknown,the cluster could not be read: refused,unknown,,DATE,down
`, "DATE", subscription.RulesDate)
	if diff := cmp.Diff(want, out.String()); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestCellsAreNeverFormulas(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "＝1": "'＝1",
		"  =1": "'  =1", "\t=1": "' =1", "\r=1": "' =1",
		"a;=1": "a;'=1", `a;"=1`: `a;'"=1`, "a\n=1": "a =1", "\x1b[2J": " [2J",
		"us-east-1a": "us-east-1a", "a; b=c": "a; b=c", "": "",
	} {
		var out bytes.Buffer
		a := &result.Audit{Overview: overview.Overview{Cluster: overview.Identity{ID: text}, Nodes: []overview.Node{{Name: "n"}}}}
		if err := Nodes(&out, []result.Member{{Audit: a}}); err != nil {
			t.Fatal(err)
		}
		if records, err := csv.NewReader(&out).ReadAll(); err != nil || records[1][0] != want {
			t.Errorf("%q: got %q (%v), want %q", text, records[1:], err, want)
		}
	}
}
