package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/subscription"
)

// release is set by the linker in release builds. Other builds use the version that the Go toolchain records.
var release string

type versionInfo struct {
	Version   string `json:"version"`
	GoVersion string `json:"goVersion"`
	Platform  string `json:"platform"`
	// RulesDate is the date of the subscription guide that the audit follows.
	RulesDate string `json:"rulesDate"`
}

func buildVersion() versionInfo {
	moduleVersion := ""
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		moduleVersion = info.Main.Version
	}
	return versionInfo{
		Version:   cmp.Or(release, moduleVersion, "devel"),
		GoVersion: runtime.Version(),
		Platform:  runtime.GOOS + "/" + runtime.GOARCH,
		RulesDate: subscription.RulesDate,
	}
}

func (a *app) versionCommand() *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use:         "version",
		Short:       "Print the version",
		Annotations: annotatedWith(needsNoCluster),
		RunE: func(*cobra.Command, []string) error {
			return printAs(a, output, buildVersion(), func(v versionInfo) error {
				_, err := fmt.Fprintf(a.Out, "oc-infra %s (%s, %s; subscription rules of %s)\n", v.Version, v.GoVersion, v.Platform, v.RulesDate)
				return err
			})
		},
	}
	output.addFlag(cmd)
	return cmd
}
