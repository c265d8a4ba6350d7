package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/explain"
	"github.com/infranodes/oc-infra/internal/inspect"
	"github.com/infranodes/oc-infra/internal/openshift3"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/source/dump"
	"github.com/infranodes/oc-infra/internal/source/inventory"
	"github.com/infranodes/oc-infra/internal/source/live"
)

// anyCluster is a cluster that has been read. The reader chooses the implementation: clusterState for OpenShift 4, or
// openShift3Cluster. The commands do not test for the version.
type anyCluster interface {
	// warnings name the parts of the input that could not be used.
	warnings() []string
	// checkCommand returns an error if the command or one of its flags does not apply to the cluster.
	checkCommand(cmd *cobra.Command) error

	audit(target *version.Version) *result.Audit
	explainNode(name string) (explain.Explanation, error)
	explainPod(namespace, name string) (explain.Explanation, error)
	printStatus(a *app, o *statusOptions) error
	printLayout(a *app) error
	runPlan(a *app, cmd *cobra.Command, o *planOptions) error
}

// clusterState is an OpenShift 4 cluster that has been read.
type clusterState struct {
	snapshot *cluster.Snapshot
	kinds    []cluster.Kind
	// givenLayout is the layout from -f or from a saved plan, or nil.
	givenLayout *v1alpha1.InfraLayoutSpec
	// layout is givenLayout if there is one. Otherwise it is the layout that was last applied, which may be empty.
	layout       v1alpha1.InfraLayoutSpec
	readWarnings []string
	// config is nil if the cluster was read from files.
	config *rest.Config
	// cache is nil unless the command watches the cluster.
	cache *live.Cache
	// management is nil unless the NodePools were read from a management cluster.
	management *managementCluster
}

func (st *clusterState) warnings() []string { return st.readWarnings }

func (*clusterState) checkCommand(*cobra.Command) error { return nil }

// clusterReader reads one cluster from its API server or from files.
type clusterReader struct {
	givenLayout *v1alpha1.InfraLayoutSpec
	stdin       io.Reader
	progress    func(status string)
	// usage is nil if CPU and memory use is not to be measured.
	usage *usageFlags
	// management is nil unless the user named the management cluster of a hosted cluster.
	management *managementCluster
	// nodePoolKinds holds the NodePool kind if NodePools can be read, from the management cluster or from files.
	nodePoolKinds []cluster.Kind
}

func (r clusterReader) liveOptions() []live.Option {
	return []live.Option{live.WithProgress(r.progress), live.WithManagement(r.management.restConfig())}
}

type readKinds func([]cluster.Kind) (*cluster.Snapshot, error)

// readState reads the kinds that the given layout needs. It reads a second time if the cluster records a layout that
// defines components of further kinds.
func (r clusterReader) readState(read readKinds) (st *clusterState, err error) {
	tuneMemory()
	st = &clusterState{givenLayout: r.givenLayout, management: r.management}
	st.kinds = audit.Kinds(ptr.Deref(r.givenLayout, v1alpha1.InfraLayoutSpec{}))
	if st.snapshot, err = read(slices.Concat(st.kinds, r.nodePoolKinds)); err != nil {
		return nil, err
	}
	st.layout, st.readWarnings = inspect.EffectiveLayout(st.snapshot, r.givenLayout)
	if kinds := audit.Kinds(st.layout); len(kinds) > len(st.kinds) {
		if st.snapshot, err = read(slices.Concat(kinds, r.nodePoolKinds)); err != nil {
			return nil, err
		}
		st.kinds = kinds
		_, st.readWarnings = inspect.EffectiveLayout(st.snapshot, r.givenLayout)
	}
	if st.snapshot.Topology().Shape == cluster.Hosted {
		st.kinds = slices.Concat(st.kinds, r.nodePoolKinds)
	}
	if r.management != nil {
		if reason := st.snapshot.WhyIncomplete(cluster.NodePools, r.management.namespace); reason != "" {
			return nil, fmt.Errorf("the management cluster: %s", reason)
		}
	}
	return st, nil
}

// readObjects reads Kubernetes objects, which may turn out to be the nodes of an OpenShift 3 cluster.
func (r clusterReader) readObjects(ctx context.Context, config *rest.Config, read readKinds) (anyCluster, error) {
	st, err := r.readState(read)
	if err != nil {
		return nil, err
	}
	if c := openshift3.FromNodes(st.snapshot); c != nil {
		return openShift3Cluster{cluster: c, objects: st}, nil
	}
	st.config = config
	r.usage.measure(ctx, st, config)
	return st, nil
}

func (r clusterReader) readLive(ctx context.Context, config *rest.Config) (anyCluster, error) {
	return r.readObjects(ctx, config, func(kinds []cluster.Kind) (*cluster.Snapshot, error) {
		return live.Read(ctx, config, kinds, r.liveOptions()...)
	})
}

// startWatch lists the kinds, and then keeps the cache up to date until stop is called. Cancelling ctx interrupts only the
// listing: an interrupted run still needs the cache to report how it ended.
func (r clusterReader) startWatch(ctx context.Context, config *rest.Config, kinds []cluster.Kind) (_ *live.Cache, stop func(), _ error) {
	watchCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, stop)
	defer detach()
	cache, err := live.Watch(watchCtx, config, kinds, r.liveOptions()...)
	if err != nil {
		stop()
	}
	return cache, stop, err
}

// readFiles reads the paths of --from. Either all of them are Ansible inventories, or none is.
func (r clusterReader) readFiles(ctx context.Context, paths []string) (anyCluster, error) {
	if len(paths) == 1 && isPipe(paths[0]) {
		// A pipe cannot be opened twice, so the bytes that are read to recognize its format are buffered.
		return readFile(r.stdin, paths[0], func(pipe io.Reader, name string) (anyCluster, error) {
			buffered := bufio.NewReaderSize(pipe, inventory.HeadSize)
			if head, _ := buffered.Peek(inventory.HeadSize); inventory.LooksLikeInventory(head) {
				return fromInventory(inventory.Parse(buffered, name))
			}
			r.stdin = buffered
			return r.readDump(ctx, []string{stdio})
		})
	}
	firstInventory := slices.IndexFunc(paths, inventory.IsInventory)
	if firstInventory < 0 {
		return r.readDump(ctx, paths)
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil && path != stdio {
			return nil, fileError(err)
		}
		if !inventory.IsInventory(path) {
			return nil, usagef("--from cannot combine the inventory %s with %s, which is not an inventory file", paths[firstInventory], path)
		}
	}
	return fromInventory(inventory.Read(paths...))
}

func (r clusterReader) readDump(ctx context.Context, paths []string) (anyCluster, error) {
	var s *cluster.Snapshot
	return r.readObjects(ctx, nil, func(kinds []cluster.Kind) (_ *cluster.Snapshot, err error) {
		// A pipe can be read only once, so a second call returns the first Snapshot. The rules that need the further kinds
		// are then reported as not checked.
		if s == nil || !slices.ContainsFunc(paths, isPipe) {
			s, err = dump.Read(ctx, paths, kinds, dump.WithStdin(r.stdin), dump.WithProgress(r.progress))
		}
		return s, err
	})
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == stdio || err == nil && info.Mode()&os.ModeNamedPipe != 0
}
