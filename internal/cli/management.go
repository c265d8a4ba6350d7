package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source/live"
)

// managementFlagNames are the flags that name the management cluster of a hosted cluster.
var managementFlagNames = []string{"management-kubeconfig", "management-context"}

type managementFlags struct{ kubeconfig, context string }

func (f *managementFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.kubeconfig, "management-kubeconfig", "", "for a hosted cluster, the kubeconfig `FILE` of its management cluster")
	flags.StringVar(&f.context, "management-context", "", "for a hosted cluster, the kubeconfig context `NAME` of its management cluster")
}

// forbidManagement returns an error if a command that has no use for a management cluster is given one.
func forbidManagement(cmd *cobra.Command, reason string) error {
	for _, name := range managementFlagNames {
		if cmd.Flags().Changed(name) {
			return usagef("--%s cannot be used here: %s", name, reason)
		}
	}
	return nil
}

// managementCluster is the cluster that has the NodePools of a hosted cluster.
type managementCluster struct {
	config    *rest.Config
	namespace string
}

// connectManagement returns nil if the user named no management cluster. It fails unless the management cluster has a
// HostedCluster with the ID of the hosted cluster.
func (a *app) connectManagement(ctx context.Context, hosted *rest.Config) (*managementCluster, error) {
	if a.management == (managementFlags{}) {
		return nil, nil
	}
	// The other connection flags, such as --token, belong to the hosted cluster, and must not be sent to the management cluster.
	k := kubeconfig{genericclioptions.NewConfigFlags(false)}
	k.KubeConfig = new(cmp.Or(a.management.kubeconfig, *a.kubeconfig.KubeConfig))
	k.Context = &a.management.context
	config, err := k.restConfig()
	if err != nil {
		return nil, fmt.Errorf("the management cluster: %w", err)
	}
	s, err := live.Read(ctx, hosted, []cluster.Kind{cluster.ClusterVersions})
	if err != nil {
		return nil, err
	}
	if s.ClusterVersion() == nil {
		return nil, errors.New("cannot check that the management cluster hosts this cluster, because its ClusterVersion cannot be read")
	}
	defaultNamespace, _, _ := k.ToRawKubeConfigLoader().Namespace() // restConfig has loaded the same file.
	namespace, err := live.FindHostedCluster(ctx, config, string(s.ClusterVersion().Spec.ClusterID), defaultNamespace)
	if err != nil {
		return nil, fmt.Errorf("the management cluster: %w", err)
	}
	return &managementCluster{config: config, namespace: namespace}, nil
}

// restConfig returns nil if there is no management cluster.
func (m *managementCluster) restConfig() *rest.Config {
	if m == nil {
		return nil
	}
	return m.config
}
