//go:build unix

// Command bench measures oc-infra on generated clusters, and prints the table of docs/performance.md. Run it from the
// repository's root. It exits 1 if a target is missed.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

const threads = 2

var (
	small = size{nodes: 50, pods: 3000}
	large = size{nodes: 500, pods: 27000}
)

// failure is the value that must panics with, so that main's deferred cleanup runs before the program exits.
type failure struct{ error }

func must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func main() {
	parts := flag.String("parts", "small,large,live", "what to measure")
	rounds := flag.Int("rounds", 3, "how often to run each command")
	keep := flag.String("keep", "", "new `directory` in which to leave the binary and the clusters, for profiling")
	decode := flag.String("decode", "", "only decode the YAML in this `directory`: the baseline")
	list := flag.String("list", "", "only fetch the pods of the cluster in this `kubeconfig` as protobuf: the live baseline")
	flag.Parse()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			fmt.Fprintln(os.Stderr, "bench:", cause.error)
			os.Exit(1)
		default:
			panic(cause)
		}
	}()
	if *decode != "" {
		decodeOnly(*decode)
		return
	}
	if *list != "" {
		listOnly(*list)
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := bench{rounds: max(*rounds, 1), dir: *keep}
	if b.dir == "" {
		var err error
		b.dir, err = os.MkdirTemp("", "oc-infra-bench-")
		must(err)
		defer os.RemoveAll(b.dir)
	}
	if b.measure(ctx, strings.Split(*parts, ",")); b.missed > 0 {
		must(fmt.Errorf("targets missed: %d", b.missed))
	}
}

type bench struct {
	table
	rounds      int
	dir, binary string
}

func (b *bench) measure(ctx context.Context, parts []string) {
	b.binary = b.build(ctx, ".", "./cmd/oc-infra")
	fmt.Printf("%s/%s, %d cores, %s, fastest of %s\n\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), phrase.Count(b.rounds, "round"))
	b.start()
	few := generate(filepath.Join(b.dir, "small"), small)
	var fewCosts []cost
	if slices.Contains(parts, "small") {
		fewCosts = b.offline(ctx, few)
	}
	if slices.Contains(parts, "live") {
		b.live(ctx, few)
	}
	if !slices.Contains(parts, "large") {
		return
	}
	many := generate(filepath.Join(b.dir, "large"), large)
	for i, c := range b.offline(ctx, many) {
		b.row(fmt.Sprintf("Peak memory of `%s`, %s", verbs[i], large), "%.0f MiB", float64(c.peakMiB), targets[verbs[i]].peakMiB, "")
		if fewCosts != nil {
			before, after := few.perMiB(fewCosts[i]), many.perMiB(c)
			b.row(fmt.Sprintf("Time per byte of `%s`, large / small", verbs[i]),
				"%.2f", after/before, 4.0/3, fmt.Sprintf("%.0f ms / %.0f ms a MiB", after, before))
		}
	}
	b.savings(ctx, many)
	b.fleet(ctx)
	// This comes last because it loads the cluster into this process, and on Linux a child's peak memory starts from its
	// parent's.
	b.planning(ctx, many)
}

func (d dataset) perMiB(c cost) float64 { return c.elapsed.Seconds() * 1000 / float64(d.bytes>>20) }

func (b *bench) build(ctx context.Context, module, pkg string) string {
	binary, err := filepath.Abs(filepath.Join(b.dir, filepath.Base(pkg)))
	must(err)
	cmd := exec.CommandContext(ctx, "go", "-C", module, "build", "-o", binary, pkg)
	cmd.Stderr = os.Stderr
	must(cmd.Run())
	return binary
}

var verbs = []string{"audit", "plan"}

// targets has each verb's limit on its time as a share of the baseline's, and on its memory on the large cluster.
var targets = map[string]struct{ ofDecoding, peakMiB float64 }{"audit": {0.35, 300}, "plan": {0.75, 450}}

// offline returns the cost of each of verbs.
func (b *bench) offline(ctx context.Context, d dataset) []cost {
	self, err := os.Executable()
	must(err)
	commands := [][]string{{self, "-decode", d.dir}}
	for _, verb := range verbs {
		commands = append(commands, []string{b.binary, verb, "--from", d.dir})
	}
	costs := compare(ctx, b.rounds, commands...)
	for i, verb := range verbs {
		b.ratio(fmt.Sprintf("`%s` / decoding, %s (%d MiB)", verb, d.size, d.bytes>>20), costs[i+1], costs[0], targets[verb].ofDecoding)
	}
	return costs[1:]
}

func (b *bench) live(ctx context.Context, d dataset) {
	server := exec.Command(b.build(ctx, "lab", "./live/bench"), d.dir)
	server.Stderr = os.Stderr
	stdin, err := server.StdinPipe()
	must(err)
	stdout, err := server.StdoutPipe()
	must(err)
	must(server.Start())
	defer func() {
		_ = stdin.Close()
		_ = server.Wait()
	}()
	var lab struct{ Kubeconfig, OC string }
	if err := json.NewDecoder(stdout).Decode(&lab); err != nil {
		must(fmt.Errorf("the lab did not start: %w", err))
	}
	self, err := os.Executable()
	must(err)
	costs := compare(ctx, b.rounds,
		[]string{b.binary, "audit", "--kubeconfig", lab.Kubeconfig},
		[]string{lab.OC, "get", "pods", "-A", "-o", "wide", "--kubeconfig", lab.Kubeconfig, "--cache-dir", filepath.Join(b.dir, "cache")},
		[]string{self, "-list", lab.Kubeconfig})
	b.ratio(fmt.Sprintf("Live `audit` / a protobuf list of the pods, %s", d.size), costs[0], costs[2], 2)
	b.ratio(fmt.Sprintf("Live `audit` / `oc get pods -A -o wide`, %s", d.size), costs[0], costs[1], 0.75)
	b.row("Peak memory of a live `audit`",
		"%.0f MiB", float64(costs[0].peakMiB), 150, fmt.Sprintf("oc takes %d MiB", costs[1].peakMiB))
}

func (b *bench) planning(ctx context.Context, d dataset) {
	runtime.GOMAXPROCS(threads)
	began := time.Now()
	s, err := dump.Read(ctx, []string{d.dir}, audit.Kinds(v1alpha1.InfraLayoutSpec{}))
	must(err)
	loading := time.Since(began).Seconds()
	began = time.Now()
	p, err := planner.Make(s, planner.Options{})
	must(err)
	planning := time.Since(began).Seconds()
	b.row(fmt.Sprintf("Planning and forecasting / loading, %s", d.size),
		"%.3f", planning/loading, 0.1, fmt.Sprintf("%.2f s / %.2f s, for %d steps", planning, loading, len(p.Steps())))
}
