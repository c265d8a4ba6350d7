package operator

import (
	"context"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/tools/clientcmd"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/operator"
	"github.com/infranodes/oc-infra/lab"
)

// scheduledCluster runs the operator in this process, so that the test can set the time that it compares with its windows.
type scheduledCluster struct {
	*testCluster
	calendar *clocktesting.FakePassiveClock
	wakes    int
}

// Berlin changes to summer time on 28 March 2027, so this window opens at 21:00 UTC before then, and at 20:00 UTC afterwards.
const saturdayNights = `windows: [{schedule: "0 22 * * 6", duration: 4h, timeZone: Europe/Berlin}]`

func TestChangeControl(t *testing.T) {
	t.Parallel()
	// This sample has no monitoring, which makes each move short.
	s := &scheduledCluster{
		testCluster: start(t, lab.Options{From: []string{root + "/examples/hosted/cluster.yaml"}, NoMachineAPI: true}),
		calendar:    clocktesting.NewFakePassiveClock(utc(t, "2027-03-27 20:30:00")),
	}
	kubeconfig, err := s.KubeconfigForServiceAccount(t.Context(), "oc-infra", "oc-infra")
	must(t, err)
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() {
		done <- operator.Run(ctx, config, operator.Options{
			MetricsAddress: "0", ProbeAddress: "0", Grace: 3 * time.Second, Calendar: s.calendar, Log: logr.Discard(),
		})
	}()
	t.Cleanup(func() { cancel(); must(t, <-done) })

	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"reports a bad schedule", s.reportsBadSchedule},
		{"moves nothing while paused or outside a window", s.waitsForWindow},
		{"finishes the component that is moving when the window closes", s.finishesAfterClose},
		{"puts a stuck router back after the window has closed", s.putsBackAfterClose},
		{"runs only the plan that was approved", s.waitsForApproval},
		{"stops an apply that it would undo", s.stopsApply},
	} {
		if !t.Run(step.name, step.run) {
			t.Fatalf("the layout's conditions are %+v", s.layout(t).Status.Conditions)
		}
	}
}

func utc(t *testing.T, text string) time.Time {
	at, err := time.Parse(time.DateTime, text)
	must(t, err)
	return at
}

// setTime sets the operator's calendar, and makes it reconcile as its timer would.
func (s *scheduledCluster) setTime(t *testing.T, text string) {
	s.calendar.SetTime(utc(t, text))
	s.wakes++
	s.patch(t, layoutOf(t, "{}"), "metadata: {annotations: {example.com/wake: '"+strconv.Itoa(s.wakes)+"'}}")
}

// awaitMessage waits until the condition Ready has a reason, and a message with the given text.
func (s *scheduledCluster) awaitMessage(t *testing.T, reason, text string) {
	t.Helper()
	eventually(t, "the message has "+text, func() bool { return strings.Contains(s.await(t, v1alpha1.ConditionReady, reason).Message, text) })
}

// wantNoChange checks that the operator changes nothing but its own resource during f.
func (s *scheduledCluster) wantNoChange(t *testing.T, f func()) {
	t.Helper()
	before := len(s.changes(t))
	f()
	must(t, s.Settle(t.Context()))
	if got := slices.DeleteFunc(s.changes(t)[before:], func(r lab.Request) bool { return r.Resource == "infralayouts" }); len(got) > 0 {
		t.Errorf("got the writes %v", got)
	}
}

func (s *scheduledCluster) cli(t *testing.T, code int, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), ocInfra(t, lab.OCInfra), append(args, "--kubeconfig", s.Kubeconfig)...)
	cmd.Env = lab.OCInfraEnv()
	out, _ := cmd.CombinedOutput() // The exit code is checked instead.
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%v exited with %d, want %d:\n%s", args, cmd.ProcessState.ExitCode(), code, out)
	}
	return string(out)
}

func (s *scheduledCluster) reportsBadSchedule(t *testing.T) {
	s.wantNoChange(t, func() {
		must(t, s.Client.Create(t.Context(), layoutOf(t, `{mode: Enforce, windows: [{schedule: "every saturday", duration: 4h}], acceptedRisks: [pod-data-loss],
  pools: [{nodes: {names: [ip-10-0-12-22.ec2.internal, ip-10-0-41-21.ec2.internal, ip-10-0-72-22.ec2.internal]}}]}`)))
		s.awaitMessage(t, "InvalidLayout", "spec.windows[0].schedule")
	})
}

func (s *scheduledCluster) waitsForWindow(t *testing.T) {
	s.wantNoChange(t, func() {
		s.patchSpec(t, "{paused: true, windows: null, guard: Deny}")
		s.awaitMessage(t, "Paused", "writes left")
		s.patchSpec(t, "{paused: false, guard: None, "+saturdayNights+"}")
		s.awaitMessage(t, "OutsideWindow", "2027-03-27T22:00:00+01:00")
		s.setTime(t, "2027-04-03 19:30:00")
		s.awaitMessage(t, "OutsideWindow", "2027-04-03T22:00:00+02:00")
	})
	if next := s.layout(t).Status.NextWindow; !next.Time.Equal(utc(t, "2027-04-03 20:00:00")) {
		t.Errorf("status.nextWindow is %v", next)
	}
}

func (s *scheduledCluster) finishesAfterClose(t *testing.T) {
	must(t, s.Pause(lab.Registry))
	s.setTime(t, "2027-04-03 20:30:00")
	s.awaitMessage(t, "Waiting", "components registry")
	s.setTime(t, "2027-04-04 00:00:00")
	must(t, s.Resume(lab.Registry))
	s.awaitMessage(t, "OutsideWindow", "2027-04-10")
	if !s.onInfra(t, "openshift-image-registry", "image-registry-") || s.routerIsPinned(t) || !s.leaseIsFree(t) {
		t.Error("want the registry moved, the router left where it was, and the Lease free")
	}
}

func (s *scheduledCluster) putsBackAfterClose(t *testing.T) {
	cordon := func(on string) {
		for _, n := range s.infraNodes(t) {
			s.patch(t, &n, "spec: {unschedulable: "+on+"}")
		}
	}
	must(t, s.Pause(lab.Ingress))
	s.setTime(t, "2027-04-10 23:59:00")
	eventually(t, "the router's move has begun", func() bool { return s.routerIsPinned(t) })
	s.setTime(t, "2027-04-11 00:01:00")
	cordon("true")
	must(t, s.Resume(lab.Ingress))
	eventually(t, "the router is put back", func() bool {
		if get(t, s.testCluster, &appsv1.Deployment{ObjectMeta: named("openshift-ingress", "router-default")}).Status.ReadyReplicas == 0 {
			t.Error("no router is Ready")
		}
		return !s.routerIsPinned(t)
	})
	s.await(t, v1alpha1.ConditionBlocked, "PutBack")
	cordon("false")
}

func (s *scheduledCluster) waitsForApproval(t *testing.T) {
	published := func(other string) (digest string) {
		eventually(t, "a plan is published", func() bool {
			if plan := s.layout(t).Status.Plan; plan != nil {
				digest = plan.Digest
			}
			return digest != "" && digest != other
		})
		s.awaitMessage(t, "AwaitingApproval", digest)
		return digest
	}
	var first, second string
	s.wantNoChange(t, func() {
		s.patchSpec(t, "{windows: null, approval: Manual}")
		first = published("")
		s.patchSpec(t, "{components: {router: {replicas: 3}}}")
		second = published(first)
		s.cli(t, 1, "approve", first)
		s.patch(t, layoutOf(t, "{}"), "metadata: {annotations: {"+v1alpha1.ApprovedPlanAnnotation+": '"+first+"'}}")
		eventually(t, "the outdated approval is dropped", func() bool { return s.layout(t).Annotations[v1alpha1.ApprovedPlanAnnotation] == "" })
		if out := s.cli(t, 0, "approve"); !strings.Contains(out, "IngressController default") || !strings.Contains(out, second) {
			t.Errorf("approve shows:\n%s", out)
		}
	})
	s.cli(t, 0, "approve", second)
	s.awaitReady(t)
	if !s.onInfra(t, "openshift-ingress", "router-") || s.layout(t).Status.Plan != nil {
		t.Error("want the router moved, and no plan in the status")
	}

	// The same drift twice needs two approvals, although the digest is the same.
	var digests []string
	for range 2 {
		s.wantNoChange(t, func() {
			s.patch(t, router(), "spec: {replicas: 2}")
			digests = append(digests, published(""))
		})
		s.cli(t, 0, "approve", digests[0])
		s.awaitReady(t)
	}
}

func (s *scheduledCluster) stopsApply(t *testing.T) {
	const four = "--nodes=ip-10-0-12-22.ec2.internal,ip-10-0-41-21.ec2.internal,ip-10-0-72-22.ec2.internal,ip-10-0-42-22.ec2.internal"
	args := []string{"apply", "--yes", four, "--accept=pod-data-loss"}
	if out := s.cli(t, 1, args...); !strings.Contains(out, "operator-would-undo") || !strings.Contains(out, "oc edit infralayout") {
		t.Errorf("apply says:\n%s", out)
	}
	if writes, err := s.Writes(t.Context(), lab.Admin); err != nil || slices.ContainsFunc(writes, func(r lab.Request) bool { return r.Resource != "infralayouts" }) {
		t.Errorf("got the writes %v and %v", writes, err)
	}
	s.patchSpec(t, "{paused: true}")
	s.awaitMessage(t, "Paused", "matches the layout")
	s.cli(t, 0, append(args, "--dry-run")...)
}
