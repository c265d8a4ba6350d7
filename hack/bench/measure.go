//go:build unix

package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// cost is the time and memory that one process used.
type cost struct {
	elapsed, cpu time.Duration
	peakMiB      int64
}

// command returns a command that uses the benchmark's number of threads, and ignores the Go tuning variables and the
// kubeconfig of the environment.
func command(ctx context.Context, words ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Env = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", threads), "GOGC=", "GOMEMLIMIT=", "KUBECONFIG="+os.DevNull)
	return cmd
}

func run(ctx context.Context, words ...string) cost {
	var stdout, stderr bytes.Buffer
	cmd := command(ctx, words...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	began := time.Now()
	err := cmd.Run()
	elapsed := time.Since(began)
	// An audit with findings, or a plan that is blocked, exits 1 after doing all its work.
	if err != nil && (cmd.ProcessState.ExitCode() != 1 || stdout.Len() == 0) {
		must(fmt.Errorf("%v: %w\n%s", words, err, &stderr))
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	if runtime.GOOS == "darwin" { // which counts bytes, not KiB
		peak >>= 10
	}
	return cost{elapsed, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peak}
}

// compare alternates between the commands, so that other load on the machine affects them equally. For each command it
// returns the times of the fastest round and the highest memory of any round.
func compare(ctx context.Context, rounds int, commands ...[]string) []cost {
	costs := make([][]cost, len(commands))
	for range rounds {
		for i, words := range commands {
			costs[i] = append(costs[i], run(ctx, words...))
		}
	}
	best := make([]cost, len(commands))
	for i, all := range costs {
		best[i] = slices.MinFunc(all, func(a, b cost) int { return cmp.Compare(a.elapsed, b.elapsed) })
		best[i].peakMiB = slices.MaxFunc(all, func(a, b cost) int { return cmp.Compare(a.peakMiB, b.peakMiB) }).peakMiB
	}
	return best
}

// table prints a Markdown table, row by row, and counts the missed targets.
type table struct{ missed int }

func (t *table) start() {
	fmt.Print("| Measure | Result | Target | Met | From |\n|---|---|---|---|---|\n")
}

func (t *table) row(measure, format string, result, limit float64, from string) {
	met := "yes"
	if result > limit {
		met = "**no**"
		t.missed++
	}
	fmt.Printf("| %s | "+format+" | "+format+" | %s | %s |\n", measure, result, limit, met, from)
}

func (t *table) ratio(measure string, ours, theirs cost, limit float64) {
	t.row(measure, "%.2f", ours.elapsed.Seconds()/theirs.elapsed.Seconds(), limit, fmt.Sprintf("%.2f s / %.2f s (CPU %.2f s / %.2f s)",
		ours.elapsed.Seconds(), theirs.elapsed.Seconds(), ours.cpu.Seconds(), theirs.cpu.Seconds()))
}
