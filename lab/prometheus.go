package lab

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// PastSeries is a series that Prometheus has when it starts.
type PastSeries struct {
	// Series is a name with its labels, as in up{job="web"}.
	Series string
	// From and To are times before now. There is a sample every five minutes.
	From, To time.Duration
	Value    func(ago time.Duration) float64
}

// Promtool returns the path of promtool. It skips the test if Prometheus is not installed.
func Promtool(t testing.TB) string {
	t.Helper()
	_, serverErr := exec.LookPath("prometheus")
	path, err := exec.LookPath("promtool")
	if cmp.Or(err, serverErr) != nil {
		t.Skip("install prometheus and promtool to test against them")
	}
	return path
}

// StartPrometheus runs a real Prometheus on loopback until the test ends, and returns its URL. The configuration may be empty.
func StartPrometheus(t testing.TB, config string, past ...PastSeries) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	promtool, dir, now := Promtool(t), t.TempDir(), time.Now()
	var samples strings.Builder
	for _, s := range past {
		for ago := s.From; ago >= s.To; ago -= 5 * time.Minute {
			fmt.Fprintf(&samples, "%s %f %d\n", s.Series, s.Value(ago), now.Add(-ago).Unix())
		}
	}
	must(os.WriteFile(filepath.Join(dir, "past.txt"), []byte(samples.String()+"# EOF\n"), 0o600))
	must(os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o600))
	backfill := exec.CommandContext(t.Context(), promtool, "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=24h", "past.txt", "data")
	backfill.Dir = dir
	if out, err := backfill.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	address := listener.Addr().String()
	must(listener.Close())
	server := exec.CommandContext(t.Context(), "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
		"--storage.tsdb.retention.time=1y", "--web.listen-address="+address, "--log.level=error")
	server.Dir, server.Env, server.Stderr = dir, []string{}, t.Output()
	must(server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // The end of the test has killed it.
	must(wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		response, err := http.Get("http://" + address + "/-/ready")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK, nil
	}))
	return "http://" + address
}
