package simulated

import (
	"context"
	"errors"
	"flag"
	"sync"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/api/features"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/webhooks"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-base/featuregate"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
)

// MachineWebhooks default and validate Machines and MachineSets. They are OpenShift's own code.
const MachineWebhooks Name = "machine-webhooks"

// machineWebhooks returns an operator that serves the Machine API's webhooks. It serves none if the Machine API does not
// run or the cluster does not name its platform.
func machineWebhooks(ctx context.Context, e *env, kubeconfig string) (*operator, error) {
	op := &operator{name: MachineWebhooks}
	infra, err := infrastructure(ctx, e.live)
	if err != nil || !e.runsMachineAPI(infra) || infra.PlatformStatus.Type == "" {
		return op, err
	}
	// The validators cannot be built without the DNS config object, and many dumps leave it out.
	if err := e.live.Create(ctx, &configv1.DNS{ObjectMeta: objectMeta("", clusterKey.Name)}); client.IgnoreAlreadyExists(err) != nil {
		return nil, err
	}
	op.webhooks, err = newMachineWebhooks(kubeconfig, withSecrets{e.live})
	return op, err
}

// newMachineWebhooks builds the webhooks for the platform of the cluster that kubeconfig names.
func newMachineWebhooks(kubeconfig string, c client.Client) (hooks []webhook, err error) {
	gates := featuregate.NewFeatureGate()
	err = gates.Add(map[featuregate.Feature]featuregate.FeatureSpec{
		featuregate.Feature(features.FeatureGateVSphereMultiDisk):        {Default: true},
		featuregate.Feature(features.FeatureGateVSphereHostVMGroupZonal): {Default: true},
	})
	if err != nil {
		return nil, err
	}
	err = withKubeconfig(kubeconfig, func() error {
		defaultMachine, err1 := webhooks.NewMachineDefaulter()
		defaultSet, err2 := webhooks.NewMachineSetDefaulter()
		validateMachine, err3 := webhooks.NewMachineValidator(c, gates)
		validateSet, err4 := webhooks.NewMachineSetValidator(c, gates)
		if err := errors.Join(err1, err2, err3, err4); err != nil {
			return err
		}
		machines, sets := machinev1.GroupVersion.WithResource("machines"), machinev1.GroupVersion.WithResource("machinesets")
		hooks = []webhook{
			{name: webhooks.MachineMutatingWebhook().Name, resource: machines, mutating: true, handle: defaultMachine.Handle},
			{name: webhooks.MachineSetMutatingWebhook().Name, resource: sets, mutating: true, handle: defaultSet.Handle},
			{name: webhooks.MachineValidatingWebhook().Name, resource: machines, handle: validateMachine.Handle},
			{name: webhooks.MachineSetValidatingWebhook().Name, resource: sets, handle: validateSet.Handle},
		}
		return nil
	})
	return hooks, err
}

// kubeconfigFlag guards controller-runtime's --kubeconfig flag, which is global and so shared by all labs in a process.
var kubeconfigFlag sync.Mutex

// withKubeconfig makes controller-runtime's GetConfig read only this file while build runs. The webhooks' constructors
// accept no client configuration, and would otherwise connect to the developer's own cluster.
func withKubeconfig(path string, build func() error) error {
	if path == "" {
		return errors.New("the Machine API's webhooks need the lab's kubeconfig")
	}
	kubeconfigFlag.Lock()
	defer kubeconfigFlag.Unlock()
	var flags flag.FlagSet
	config.RegisterFlags(&flags)
	if err := flags.Set(config.KubeconfigFlagName, path); err != nil {
		return err
	}
	return errors.Join(build(), flags.Set(config.KubeconfigFlagName, ""))
}

// withSecrets is a client for which every Secret exists. The lab loads no Secrets, so the webhooks would otherwise warn
// about missing credentials.
type withSecrets struct{ client.Client }

func (c withSecrets) Get(ctx context.Context, key client.ObjectKey, o client.Object, opts ...client.GetOption) error {
	if _, ok := o.(*corev1.Secret); ok {
		return nil
	}
	return c.Client.Get(ctx, key, o, opts...)
}
