package cli

import (
	"cmp"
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

	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/redact"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

var errNoCluster = errors.New("no cluster to connect to: log in with oc login, name a kubeconfig with --kubeconfig, " +
	"or read a must-gather with --from")

// clusterFlagNames are the connection flags that choose a cluster.
var clusterFlagNames = []string{"context", "cluster", "server"}

// kubeconfig holds kubectl's connection flags.
type kubeconfig struct{ *genericclioptions.ConfigFlags }

func newKubeconfig() kubeconfig {
	flags := genericclioptions.NewConfigFlags(false)
	flags.CacheDir = nil // Discovery is never cached, so --cache-dir is not offered.
	return kubeconfig{flags}
}

func (k kubeconfig) load() (clientcmdapi.Config, error) {
	raw, err := k.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		err = fmt.Errorf("cannot read the kubeconfig: %s", redact.MaskText(yamldoc.SafeMessage(err)))
	}
	return raw, err
}

// restConfig returns the client configuration for the cluster that the flags select.
func (k kubeconfig) restConfig() (*rest.Config, error) {
	raw, err := k.load()
	if err != nil {
		return nil, err
	}
	if _, ok := raw.Contexts[*k.Context]; *k.Context != "" && !ok {
		return nil, fmt.Errorf("the kubeconfig has no context %q%s", *k.Context, phrase.DidYouMean(*k.Context, contextNames(raw)))
	}
	cfg, err := k.ToRESTConfig()
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, errNoCluster
	case err != nil:
		return nil, fmt.Errorf("cannot use the kubeconfig: %s", redact.MaskText(err.Error()))
	case cfg.Host == clientcmd.ClusterDefaults.Server && cfg.Host != *k.APIServer && cfg.Host != serverOf(raw, *k.Context):
		// With nothing configured, client-go falls back to localhost:8080, which the user has not chosen.
		return nil, errNoCluster
	}
	cfg.UserAgent = "oc-infra/" + buildVersion().Version
	return cfg, moveURLCredentials(cfg)
}

// restConfigFor returns the client configuration that --context with this name would select.
func (k kubeconfig) restConfigFor(context string) (*rest.Config, error) {
	selected := *k.Context
	defer func() { *k.Context = selected }()
	*k.Context = context
	return k.restConfig()
}

// moveURLCredentials moves a user and password from the server's URL into the config, because the URL is shown in messages
// and in the run record. It clears the token, because net/http also sends a URL's user and password instead of a token.
func moveURLCredentials(cfg *rest.Config) error {
	if !strings.ContainsAny(cfg.Host, "@?") {
		return nil
	}
	server, _, err := rest.DefaultServerUrlFor(cfg)
	if err != nil {
		return fmt.Errorf("the server's address %s is not a URL", redact.MaskURLs(cfg.Host))
	}
	if user := server.User; user != nil {
		cfg.Username = user.Username()
		cfg.Password, _ = user.Password()
		cfg.BearerToken, cfg.BearerTokenFile = "", ""
	}
	server.User, server.RawQuery = nil, ""
	cfg.Host = server.String()
	return nil
}

func serverOf(raw clientcmdapi.Config, context string) string {
	if c := raw.Contexts[cmp.Or(context, raw.CurrentContext)]; c != nil && raw.Clusters[c.Cluster] != nil {
		return raw.Clusters[c.Cluster].Server
	}
	return ""
}

func contextNames(raw clientcmdapi.Config) []string { return slices.Sorted(maps.Keys(raw.Contexts)) }

func (k kubeconfig) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	raw, _ := k.load()
	return contextNames(raw), cobra.ShellCompDirectiveNoFileComp
}
