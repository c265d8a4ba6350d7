package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Every command inherits kubectl's flags. These annotations of a command say which of those flags it uses. A command
// without an annotation uses the connection flags, but not --namespace.
const (
	// readsNamespace marks a command that uses --namespace in some cases. The command itself warns in the other cases.
	readsNamespace = "reads-namespace"
	// needsNoCluster marks a command that uses none of kubectl's flags.
	needsNoCluster = "needs-no-cluster"
)

func annotatedWith(annotation string) map[string]string { return map[string]string{annotation: "true"} }

// warnOfUnusedKubectlFlags warns of each inherited flag that the user gave and that the command ignores.
func warnOfUnusedKubectlFlags(a *app, cmd *cobra.Command) {
	if cmd.Annotations[needsNoCluster] != "" {
		warnUnused(a, cmd, cmd.Name()+" reads no cluster", append(connectionFlags(cmd), "namespace")...)
		return
	}
	if cmd.Annotations[readsNamespace] == "" && cmd.HasParent() && cmd.Name() != "help" {
		warnUnused(a, cmd, cmd.Name()+" is about the whole cluster", "namespace")
	}
	// The flags that name a cluster are left out, because it is an error to combine them with files.
	credentials := slices.DeleteFunc(connectionFlags(cmd), func(name string) bool {
		return slices.Contains(clusterFlagNames, name) || slices.Contains(managementFlagNames, name)
	})
	for _, fileFlag := range []string{"from", "fleet"} {
		if cmd.Flags().Changed(fileFlag) && !cmd.Flags().Changed("hub-context") {
			warnUnused(a, cmd, "--"+fileFlag+" reads files instead of a live cluster", credentials...)
		}
	}
}

// connectionFlags returns the inherited flags that say how to reach a cluster.
func connectionFlags(cmd *cobra.Command) (names []string) {
	cmd.Root().PersistentFlags().VisitAll(func(f *pflag.Flag) {
		if f.Name != "namespace" {
			names = append(names, f.Name)
		}
	})
	return names
}

// warnUnused warns, once for each flag that the user gave, that the flag has no effect. It is not an error, because aliases
// and scripts add flags such as -n to every oc command.
func warnUnused(a *app, cmd *cobra.Command, reason string, flags ...string) {
	const warned = "warned"
	for _, name := range flags {
		if f := cmd.Flags().Lookup(name); f != nil && f.Changed && f.Annotations[warned] == nil {
			_ = cmd.Flags().SetAnnotation(name, warned, []string{reason})
			a.stderr.Warning(fmt.Sprintf("--%s has no effect, because %s", name, reason))
		}
	}
}
