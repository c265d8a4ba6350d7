package simulated

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/api/features"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machine"
	"github.com/openshift/machine-api-operator/pkg/controller/machineset"
	"github.com/openshift/machine-api-operator/pkg/controller/nodelink"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-base/featuregate"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Cloud boots an instance for each Machine. While it is paused, Machines stay Provisioned and no Node joins.
const Cloud Name = "cloud"

const bootTime = 500 * time.Millisecond

// cloud simulates a cloud provider. It implements the Actuator interface of OpenShift's Machine controller.
type cloud struct {
	*env
	// controllersRun is true if the Machine API controllers run.
	controllersRun bool
	// failure holds a string. Unless it is empty, new Machines fail with it as their error message.
	failure atomic.Value
	// instances maps a Machine's UID to its instance, for the Machines that were created or deleted since the lab
	// started.
	instances sync.Map
	// addressCount counts the IP addresses that instances have been given.
	addressCount atomic.Uint32
}

// An instance is the virtual machine behind a Machine.
type instance struct {
	address string
	// joined is true once the instance has registered its Node.
	joined     bool
	terminated bool
}

// runsMachineAPI reports whether the Machine API's controllers should run. They do not run if the API server has no
// Machine CRD, or on a platform where the real machine-api-operator does nothing.
func (e *env) runsMachineAPI(infra configv1.InfrastructureStatus) bool {
	platform := infra.PlatformStatus.Type
	return e.machineAPI && platform != configv1.NonePlatformType && platform != configv1.ExternalPlatformType
}

// addMachineControllers adds OpenShift's real MachineSet, Machine, nodelink and MachineAutoscaler controllers to the manager.
// If the node lifecycle controller runs, it adds the MachineHealthCheck controller too.
func addMachineControllers(ctx context.Context, mgr manager.Manager, e *env) error {
	infra, err := infrastructure(ctx, e.live)
	if err != nil || !e.runsMachineAPI(infra) {
		return err
	}
	e.cloud.controllersRun = true
	if e.nodeLifecycle {
		err = addHealthCheckController(mgr)
	}
	gates := featuregate.NewFeatureGate()
	return errors.Join(err,
		gates.Add(map[featuregate.Feature]featuregate.FeatureSpec{featuregate.Feature(features.FeatureGateMachineAPIMigration): {}}),
		machineset.Add(mgr, manager.Options{}, gates),
		machine.AddWithActuator(mgr, e.cloud, gates),
		nodelink.Add(mgr, manager.Options{}),
		addMachineAutoscalerController(mgr))
}

func (c *cloud) operator() *operator {
	if !c.machineAPI {
		return &operator{name: Cloud}
	}
	return &operator{name: Cloud, watches: []client.Object{&machinev1.Machine{}, &corev1.Node{}}, sync: c.boot}
}

func (c *cloud) instance(m *machinev1.Machine) (instance, bool) {
	found, ok := c.instances.Load(m.UID)
	i, _ := found.(instance)
	return i, ok
}

// Exists reports whether a Machine has an instance. A Machine from the dump has one if it has a provider ID or an
// address.
func (c *cloud) Exists(_ context.Context, m *machinev1.Machine) (bool, error) {
	if i, ok := c.instance(m); ok {
		return !i.terminated, nil
	}
	return m.Spec.ProviderID != nil || len(m.Status.Addresses) > 0, nil
}

// Create launches an instance, or fails the Machine as a cloud would.
func (c *cloud) Create(ctx context.Context, m *machinev1.Machine) error {
	if message, _ := c.failure.Load().(string); message != "" {
		return machine.InvalidMachineConfiguration("%s", message)
	}
	spec, err := parseProviderSpec(m)
	if err != nil {
		return machine.InvalidMachineConfiguration("%v", err)
	}
	template, err := c.findTemplateNode(ctx, spec)
	if err != nil {
		return err
	}
	if _, err := template.sizeFor(spec); err != nil {
		return machine.InvalidMachineConfiguration("error launching instance: %v", err)
	}
	// 198.18.0.0/15 is reserved for tests, so no node from a dump has such an address.
	n := c.addressCount.Add(1)
	c.instances.Store(m.UID, instance{address: netip.AddrFrom4([4]byte{198, 18, byte(n >> 8), byte(n)}).String()})
	return c.Update(ctx, m)
}

// Update writes the provider ID, zone, instance type and addresses of a new instance to its Machine.
func (c *cloud) Update(ctx context.Context, m *machinev1.Machine) error {
	launched, launchedHere := c.instance(m)
	if !launchedHere || len(m.Status.Addresses) > 0 {
		return nil
	}
	spec, err := parseProviderSpec(m)
	if err != nil {
		return err
	}
	before := m.DeepCopy()
	m.Spec.ProviderID = new(fmt.Sprintf("lab:///%s/%s", spec.zone(), m.Name))
	metav1.SetMetaDataAnnotation(&m.ObjectMeta, machine.MachineInstanceStateAnnotationName, "pending")
	metav1.SetMetaDataLabel(&m.ObjectMeta, machine.MachineAZLabelName, spec.zone())
	metav1.SetMetaDataLabel(&m.ObjectMeta, machine.MachineInstanceTypeLabelName, spec.instanceType())
	if err := c.Patch(ctx, m, client.MergeFrom(before)); err != nil {
		return err
	}
	before = m.DeepCopy()
	m.Status.Addresses = []corev1.NodeAddress{
		{Type: corev1.NodeInternalIP, Address: launched.address}, {Type: corev1.NodeHostName, Address: m.Name},
	}
	return c.Status().Patch(ctx, m, client.MergeFrom(before))
}

// Delete terminates the instance. The Machine controller deletes a Node that is linked to the Machine, so only an
// unlinked Node is deleted here.
func (c *cloud) Delete(ctx context.Context, m *machinev1.Machine) error {
	i, _ := c.instance(m)
	c.instances.Store(m.UID, instance{terminated: true})
	if i.joined && m.Status.NodeRef == nil {
		return c.remove(ctx, &corev1.Node{ObjectMeta: objectMeta("", m.Name)})
	}
	return nil
}

// boot registers a Node for each instance that has had time to start.
func (c *cloud) boot(ctx context.Context, delay *delays) error {
	var machines machinev1.MachineList
	if err := c.List(ctx, &machines); err != nil {
		return err
	}
	var errs []error
	for _, m := range machines.Items {
		launched, known := c.instance(&m)
		if launched.joined {
			errs = append(errs, c.markRunning(ctx, &m))
		}
		booting := known && !launched.joined && m.DeletionTimestamp == nil && len(m.Status.Addresses) > 0
		if !booting || !delay.passed("machine "+m.Name, bootTime) {
			continue
		}
		err := c.registerNode(ctx, &m)
		if err == nil {
			c.instances.CompareAndSwap(m.UID, launched, instance{address: launched.address, joined: true})
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// markRunning annotates a Machine once its Node is Ready. The update makes the MachineSet controller count the Machine as
// ready. In a real cluster, a new timestamp on the Machine causes that update. The timestamp is in whole seconds, so it
// may not change in the lab, where a Node becomes Ready in less than a second.
func (c *cloud) markRunning(ctx context.Context, m *machinev1.Machine) error {
	var node corev1.Node
	if err := c.Get(ctx, client.ObjectKey{Name: m.Name}, &node); err != nil || !nodeReady(&node) {
		return client.IgnoreNotFound(err)
	}
	return c.edit(ctx, m, func() {
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, machine.MachineInstanceStateAnnotationName, "running")
	})
}
