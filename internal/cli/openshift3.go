package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/openshift3"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/source/dump"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

var (
	// openshift3Commands serve OpenShift 3 too. Any other command refuses it.
	openshift3Commands = []string{"status", "audit", "plan", "init", "explain"}
	// openshift4Flags mean nothing for OpenShift 3.
	openshift4Flags = []string{"filename", "target-version", "replicas", "instance-type", "until", "only", "accept", "out"}
)

// readFiles reads the paths of --from, which are either all inventories or none.
func (a *app) readFiles(cmd *cobra.Command, paths []string, kinds []cluster.Kind, progress func(string)) (*cluster.Snapshot, error) {
	if len(paths) == 1 && isStream(paths[0]) {
		// A pipe cannot be opened twice, so what was read to recognise it is passed on.
		return readFile(a.In, paths[0], func(r io.Reader, name string) (*cluster.Snapshot, error) {
			buffered := bufio.NewReaderSize(r, inventory.HeadSize)
			if head, _ := buffered.Peek(inventory.HeadSize); inventory.Recognize(head) {
				return snapshotOf(inventory.Parse(buffered, name))
			}
			return dump.Read(cmd.Context(), []string{stdio}, kinds, dump.WithStdin(buffered), dump.WithProgress(progress))
		})
	}
	first := slices.IndexFunc(paths, inventory.IsInventory)
	if first < 0 {
		return dump.Read(cmd.Context(), paths, kinds, dump.WithStdin(a.In), dump.WithProgress(progress))
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil && path != stdio {
			return nil, fileError(err)
		} else if !inventory.IsInventory(path) {
			return nil, usagef("--from cannot join the inventory %s with %s, which is not an inventory file", paths[first], path)
		}
	}
	return snapshotOf(inventory.Read(paths...))
}

func hasInventory(paths []string) bool { return slices.ContainsFunc(paths, inventory.IsInventory) }

func isStream(path string) bool {
	info, err := os.Stat(path)
	return path == stdio || err == nil && info.Mode()&os.ModeNamedPipe != 0
}

func snapshotOf(inv *inventory.Inventory, err error) (*cluster.Snapshot, error) {
	if err != nil {
		return nil, fileError(err)
	}
	return openshift3.Snapshot(inv)
}

// refuseOpenShift3 says why a command line cannot serve an OpenShift 3 cluster, if it cannot.
func refuseOpenShift3(cmd *cobra.Command) error {
	if !slices.Contains(openshift3Commands, cmd.Name()) {
		return fmt.Errorf("%s is for OpenShift 4, and the input describes OpenShift 3; plan prints the changes to make there, and init a layout for its replacement", cmd.Name())
	}
	for _, flag := range openshift4Flags {
		if cmd.Flags().Changed(flag) {
			return usagef("--%s is for OpenShift 4, and the input describes OpenShift 3", flag)
		}
	}
	return nil
}

func (a *app) planOpenShift3(c *openshift3.Cluster, options planner.Options, output format) error {
	if output == formatHTML {
		return usagef("a plan for OpenShift 3 has no HTML page: use -o text, json or yaml")
	}
	p, err := c.Plan(options.Nodes)
	switch {
	case err != nil:
		return err
	case output == formatText:
		err = a.stdout.OpenShift3Plan(p)
	default:
		err = a.encode(output, p)
	}
	if err == nil && p.Blocked {
		return errNo
	}
	return err
}

func (a *app) statusOpenShift3(c *openshift3.Cluster, output format) error {
	if output == formatText {
		return a.stdout.OpenShift3Status(c.Overview())
	}
	return a.encode(output, c.Overview())
}
