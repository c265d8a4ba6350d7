package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Every command inherits kubectl's flags. A command declares with these annotations which of them it needs. Without one, it
// is taken to connect to a cluster, and to cover all its namespaces.
const (
	// readsNamespace marks a command that uses --namespace, and warns by itself where it does not.
	readsNamespace = "reads-namespace"
	needsNoCluster = "needs-no-cluster"
)

func declare(annotation string) map[string]string { return map[string]string{annotation: "true"} }

// warnOfInheritedFlags warns of those of kubectl's flags that the command has no use for.
func warnOfInheritedFlags(a *app, cmd *cobra.Command) {
	if cmd.Annotations[needsNoCluster] != "" {
		warnUnused(a, cmd, cmd.Name()+" reads no cluster", append(connectionFlags(cmd), "namespace")...)
		return
	}
	if cmd.Annotations[readsNamespace] == "" && cmd.HasParent() && cmd.Name() != "help" {
		warnUnused(a, cmd, cmd.Name()+" is about the whole cluster", "namespace")
	}
	// The flags that name a cluster are left out, because it is an error to combine them with files.
	credentials := slices.DeleteFunc(connectionFlags(cmd), func(name string) bool {
		return slices.Contains([]string{"context", "cluster", "server"}, name) || slices.Contains(managementFlagNames, name)
	})
	for _, files := range []string{"from", "fleet"} {
		if cmd.Flags().Changed(files) && !cmd.Flags().Changed("hub-context") {
			warnUnused(a, cmd, "--"+files+" reads files instead of a live cluster", credentials...)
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

// warnUnused warns once of each of these flags that the user gave. It is not an error, because aliases and scripts add
// flags such as -n to every oc command.
func warnUnused(a *app, cmd *cobra.Command, reason string, flags ...string) {
	const warned = "warned"
	for _, name := range flags {
		if f := cmd.Flags().Lookup(name); f != nil && f.Changed && f.Annotations[warned] == nil {
			_ = cmd.Flags().SetAnnotation(name, warned, []string{reason})
			a.stderr.Warning(fmt.Sprintf("--%s has no effect, because %s", name, reason))
		}
	}
}
