package simulated

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// ConfigPools renders each MachineConfigPool and moves its nodes to the rendered configuration.
const ConfigPools Name = "config-pools"

const (
	configRoleLabel = "machineconfiguration.openshift.io/role"
	renderTime      = 200 * time.Millisecond
)

// poolController simulates the machine config operator.
type poolController struct {
	*env
	// hashes maps the result of renderInputs to the hash in the name of a rendered MachineConfig. It is filled from the
	// pools at the start, because a dump may not hold the MachineConfigs from which those hashes were computed. Each hash is
	// also stored under the pool's name plus its inputs, so that two pools whose inputs look equal keep their own hashes.
	hashes map[string]string
}

func newPoolController(e *env) *operator {
	c := &poolController{env: e}
	op := &operator{name: ConfigPools, sync: c.sync, watches: []client.Object{
		&mcfgv1.MachineConfigPool{}, &mcfgv1.MachineConfig{}, &mcfgv1.KubeletConfig{}, &corev1.Node{},
	}}
	if e.atLeast(18) {
		op.webhooks = []webhook{validating("custom-machine-config-pool-selector.openshift.io",
			mcfgv1.GroupVersion.WithResource("machineconfigpools"),
			func(pool *mcfgv1.MachineConfigPool) error {
				if isCustomPool(pool) && pool.Name != "arbiter" && !selectsRole(pool, "worker") {
					return errors.New("a custom MachineConfigPool must select the worker pool's MachineConfigs")
				}
				return nil
			})}
	}
	return op
}

func isCustomPool(pool *mcfgv1.MachineConfigPool) bool {
	return pool.Name != "master" && pool.Name != "worker"
}

// selectorMatches reports whether a selector matches. An empty selector matches nothing, as in the machine config operator.
func selectorMatches(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && !parsed.Empty() && parsed.Matches(set)
}

func selectsRole(pool *mcfgv1.MachineConfigPool, role string) bool {
	return selectorMatches(pool.Spec.MachineConfigSelector, labels.Set{configRoleLabel: role})
}

func (c *poolController) sync(ctx context.Context, delay *delays) error {
	var pools mcfgv1.MachineConfigPoolList
	var nodes corev1.NodeList
	if err := errors.Join(c.List(ctx, &pools), c.List(ctx, &nodes)); err != nil || len(pools.Items) == 0 {
		return err
	}
	if err := c.render(ctx, pools.Items, delay); err != nil {
		return err
	}
	slices.SortFunc(nodes.Items, func(a, b corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	members := map[string][]*corev1.Node{}
	for i := range nodes.Items {
		node := &nodes.Items[i]
		name := c.poolOf(node, pools.Items)
		members[name] = append(members[name], node)
	}
	var errs []error
	for _, pool := range pools.Items {
		if pool.Spec.Configuration.Name != "" {
			errs = append(errs, c.updateNodes(ctx, &pool, members[pool.Name], pools.Items, delay),
				c.reportPool(ctx, &pool, members[pool.Name]))
		}
	}
	return errors.Join(errs...)
}

// poolOf returns the name of the pool that manages a node, or "" if none does. As with the real operator, no condition
// reports a node that has no pool.
func (c *poolController) poolOf(node *corev1.Node, pools []mcfgv1.MachineConfigPool) string {
	var customPools []string
	builtIn := map[string]string{}
	for _, pool := range pools {
		switch {
		case !selectorMatches(pool.Spec.NodeSelector, node.Labels):
		case isCustomPool(&pool):
			customPools = append(customPools, pool.Name)
		default:
			builtIn[pool.Name] = pool.Name
		}
	}
	switch {
	case node.Labels[corev1.LabelOSStable] == "windows", len(customPools) > 1,
		len(customPools) == 1 && builtIn["master"] != "" && !c.atLeast(14):
		return ""
	case len(customPools) == 1:
		return cmp.Or(builtIn["master"], customPools[0])
	default:
		return cmp.Or(builtIn["master"], builtIn["worker"])
	}
}

// render names each pool's configuration after its inputs, so that pools with the same inputs share a hash.
func (c *poolController) render(ctx context.Context, pools []mcfgv1.MachineConfigPool, delay *delays) error {
	var configs mcfgv1.MachineConfigList
	var kubelets mcfgv1.KubeletConfigList
	if err := errors.Join(c.List(ctx, &configs), c.List(ctx, &kubelets)); err != nil {
		return err
	}
	if c.hashes == nil {
		c.hashes = map[string]string{}
		for _, pool := range pools {
			if name := pool.Spec.Configuration.Name; name != "" {
				inputs := c.renderInputs(&pool, pools, configs.Items, kubelets.Items)
				c.hashes[inputs] = hashOf(name)
				c.hashes[pool.Name+inputs] = hashOf(name)
			}
		}
	}
	for i := range pools {
		pool := &pools[i]
		inputs := c.renderInputs(pool, pools, configs.Items, kubelets.Items)
		hash := cmp.Or(c.hashes[pool.Name+inputs], c.hashes[inputs], fmt.Sprintf("%.16x", sha256.Sum256([]byte(inputs))))
		name := "rendered-" + pool.Name + "-" + hash
		if pool.Spec.Configuration.Name != name && delay.passed("rendering "+name, renderTime) {
			if err := c.edit(ctx, pool, func() { pool.Spec.Configuration.Name = name }); err != nil {
				return err
			}
		}
	}
	return c.recordKubeletConfigs(ctx, pools, kubelets.Items)
}

// recordKubeletConfigs names the MachineConfig that is generated from each KubeletConfig: in the KubeletConfig's finalizers, and
// among the sources of the pools that it selects. The MachineConfig itself is not created.
func (c *poolController) recordKubeletConfigs(ctx context.Context, pools []mcfgv1.MachineConfigPool, kubelets []mcfgv1.KubeletConfig) error {
	var errs []error
	for _, config := range kubelets {
		if config.DeletionTimestamp != nil {
			errs = append(errs, c.edit(ctx, &config, func() { config.Finalizers = nil }))
			continue
		}
		for i := range pools {
			pool := &pools[i]
			generated := corev1.ObjectReference{Name: "99-" + pool.Name + "-generated-kubelet"}
			if pool.Spec.Configuration.Name == "" || !selectorMatches(config.Spec.MachineConfigPoolSelector, pool.Labels) {
				continue
			}
			errs = append(errs,
				c.edit(ctx, &config, func() { controllerutil.AddFinalizer(&config, generated.Name) }),
				c.editStatus(ctx, &config, func() { config.Status.ObservedGeneration = config.Generation }),
				c.edit(ctx, pool, func() { addSource(pool, generated) }))
		}
	}
	return errors.Join(errs...)
}

// addSource lists a MachineConfig among the sources of a pool's configuration, unless it is listed already.
func addSource(pool *mcfgv1.MachineConfigPool, config corev1.ObjectReference) {
	if !slices.ContainsFunc(pool.Spec.Configuration.Source, func(o corev1.ObjectReference) bool { return o.Name == config.Name }) {
		pool.Spec.Configuration.Source = append(pool.Spec.Configuration.Source, config)
	}
}

// renderInputs returns a string that identifies the MachineConfigs and KubeletConfigs that a pool's configuration is
// rendered from.
func (c *poolController) renderInputs(
	pool *mcfgv1.MachineConfigPool, pools []mcfgv1.MachineConfigPool, configs []mcfgv1.MachineConfig, kubelets []mcfgv1.KubeletConfig,
) string {
	parts := []string{fmt.Sprint(selectsRole(pool, "master"), selectsRole(pool, "worker"))}
	for _, config := range configs {
		if selectorMatches(pool.Spec.MachineConfigSelector, config.Labels) && !strings.Contains(config.Name, "-generated-kubelet") {
			parts = append(parts, fmt.Sprint(config.Name, config.Generation))
		}
	}
	// Before 4.15, a custom pool inherits the KubeletConfigs of the worker pool. From 4.15 the custom pool gets a
	// default kubelet configuration of its own, which overrides them.
	poolLabels := []labels.Set{pool.Labels}
	for _, other := range pools {
		if other.Name == "worker" && selectsRole(pool, "worker") && !c.atLeast(15) {
			poolLabels = append(poolLabels, other.Labels)
		}
	}
	for _, config := range kubelets {
		if slices.ContainsFunc(poolLabels, func(set labels.Set) bool { return selectorMatches(config.Spec.MachineConfigPoolSelector, set) }) {
			config.Spec.MachineConfigPoolSelector = nil
			settings, _ := json.Marshal(config.Spec) // This cannot fail, because the spec was decoded from JSON.
			parts = append(parts, "kubelet/"+string(settings))
		}
	}
	slices.Sort(parts)
	return strings.Join(slices.Compact(parts), ",")
}

// hashOf returns the hash in a name of the form rendered-POOL-HASH.
func hashOf(rendered string) string { return rendered[strings.LastIndex(rendered, "-")+1:] }
