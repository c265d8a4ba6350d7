package lab

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These two users always exist and may do anything.
const (
	// Admin is the user of Cluster.Kubeconfig.
	Admin = "admin"
	// Tester is the user of Cluster.Config and Cluster.Client.
	Tester = "tester"
)

// KubeconfigFor returns the path of a kubeconfig for a user, who may do only what RBAC grants.
func (c *Cluster) KubeconfigFor(user string, groups ...string) (string, error) {
	config, err := c.controlPlane.Config(user, groups...)
	if err != nil {
		return "", err
	}
	return c.controlPlane.WriteKubeconfig(config)
}

// KubeconfigForServiceAccount returns the path of a kubeconfig with a token for a ServiceAccount, which it
// creates if need be. The user's name is "system:serviceaccount:NAMESPACE:NAME".
func (c *Cluster) KubeconfigForServiceAccount(ctx context.Context, namespace, name string) (string, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	if err := c.Client.Create(ctx, account); client.IgnoreAlreadyExists(err) != nil {
		return "", err
	}
	var request authenticationv1.TokenRequest
	if err := c.Client.SubResource("token").Create(ctx, account, &request); err != nil {
		return "", err
	}
	config := rest.AnonymousClientConfig(c.Config)
	config.BearerToken = request.Status.Token
	return c.controlPlane.WriteKubeconfig(config)
}
