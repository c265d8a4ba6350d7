package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/infranodes/oc-infra/internal/redact"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

var errNoCluster = errors.New("no cluster to connect to: log in with oc login, name a kubeconfig with --kubeconfig, or read a must-gather with --from")

func connectionFlags() *genericclioptions.ConfigFlags {
	flags := genericclioptions.NewConfigFlags(false)
	flags.CacheDir = nil // Discovery is never cached.
	return flags
}

func (a *app) addConnectionFlags(root *cobra.Command) {
	a.connection.AddFlags(root.PersistentFlags())
	_ = root.RegisterFlagCompletionFunc("context", a.completeContexts)
}

// connect returns the settings for the cluster that the connection flags name.
func (a *app) connect() (*rest.Config, error) {
	flags, context := a.connection, *a.connection.Context
	raw, err := flags.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig: %s", redact.Text(yamldoc.SafeMessage(err)))
	}
	if _, ok := raw.Contexts[context]; context != "" && !ok {
		return nil, fmt.Errorf("the kubeconfig has no context %q%s", context, suggestion(context, contextNames(raw)))
	}
	cfg, err := flags.ToRESTConfig()
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, errNoCluster
	case err != nil:
		return nil, fmt.Errorf("cannot use the kubeconfig: %s", redact.Text(err.Error()))
	case cfg.Host == clientcmd.ClusterDefaults.Server && cfg.Host != *flags.APIServer && cfg.Host != serverOf(raw, context):
		// With nothing configured, kubectl tries localhost:8080. Whatever listens there, the user did not mean it.
		return nil, errNoCluster
	}
	cfg.UserAgent = "oc-infra/" + buildVersion().Version
	return cfg, moveUserinfo(cfg)
}

// moveUserinfo takes the credentials out of the server's URL, which messages, the prompt and the run record all name.
// The requests stay the same: net/http sends a URL's userinfo as basic authentication, in place of any token.
func moveUserinfo(cfg *rest.Config) error {
	if !strings.ContainsAny(cfg.Host, "@?") {
		return nil
	}
	server, _, err := rest.DefaultServerUrlFor(cfg)
	if err != nil {
		return fmt.Errorf("the server's address %s is not a URL", redact.URLs(cfg.Host))
	}
	if user := server.User; user != nil {
		cfg.Username, cfg.BearerToken, cfg.BearerTokenFile = user.Username(), "", ""
		cfg.Password, _ = user.Password()
	}
	server.User, server.RawQuery = nil, ""
	cfg.Host = server.String()
	return nil
}

func serverOf(raw clientcmdapi.Config, context string) string {
	if context == "" {
		context = raw.CurrentContext
	}
	if c := raw.Contexts[context]; c != nil && raw.Clusters[c.Cluster] != nil {
		return raw.Clusters[c.Cluster].Server
	}
	return ""
}

func contextNames(raw clientcmdapi.Config) []string { return slices.Sorted(maps.Keys(raw.Contexts)) }

func (a *app) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	raw, _ := a.connection.ToRawKubeConfigLoader().RawConfig()
	return contextNames(raw), cobra.ShellCompDirectiveNoFileComp
}
