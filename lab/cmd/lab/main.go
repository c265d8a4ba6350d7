// Command lab runs the test cluster by hand.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/infranodes/oc-infra/lab"
)

const usage = `usage:
  lab up --from DUMP --kubeconfig FILE   run a cluster until interrupted (lab up -h lists the flags)
  lab programs [NAME]                    install the programs, and print the path of each or of one`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	switch {
	case len(args) > 0 && args[0] == "up":
		return up(ctx, args[1:])
	case len(args) > 0 && args[0] == "programs" && len(args) <= 2:
		return programs(ctx, args[1:])
	default:
		return errors.New(usage)
	}
}

func programs(ctx context.Context, only []string) error {
	paths, err := lab.Programs(ctx)
	if err != nil {
		return err
	}
	for _, program := range []struct{ name, path string }{
		{"etcd", paths.Etcd}, {"kube-apiserver", paths.APIServer}, {"kube-scheduler", paths.Scheduler},
		{"kube-controller-manager", paths.ControllerManager}, {"oc", paths.OC},
	} {
		if len(only) == 0 {
			fmt.Printf("%-24s%s\n", program.name, program.path)
		} else if only[0] == program.name {
			fmt.Println(program.path)
			return nil
		}
	}
	if len(only) > 0 {
		return fmt.Errorf("the lab has no program named %q", only[0])
	}
	return nil
}

func up(ctx context.Context, args []string) error {
	opts := lab.Options{Log: os.Stderr}
	appendTo := func(list *[]string) func(string) error {
		return func(value string) error { *list = append(*list, value); return nil }
	}
	flags := flag.NewFlagSet("lab up", flag.ExitOnError)
	flags.Func("from", "`path` of a must-gather or of manifests to replay (repeatable)", appendTo(&opts.From))
	flags.Func("crds", "`path` of further CRDs (repeatable)", appendTo(&opts.CRDs))
	flags.Func("node-pools", "`path` of NodePools, for a second API server as the management cluster", appendTo(&opts.NodePools))
	flags.BoolVar(&opts.NoMachineAPI, "no-machine-api", false, "do not serve the Machine API")
	flags.BoolVar(&opts.NodeLifecycle, "node-lifecycle", false, "run the node lifecycle and MachineHealthCheck controllers")
	flags.StringVar(&opts.Dir, "dir", "", "keep state and logs under this `directory`")
	kubeconfig := flags.String("kubeconfig",
		"", "`file` to write once the cluster has settled; it must not exist, and is removed at the end")
	_ = flags.Parse(args) // Exits on error.
	if *kubeconfig == "" || flags.NArg() > 0 {
		return errors.New(usage)
	}
	// An existing file might hold the only credentials for a real cluster, so it is never overwritten.
	if info, err := os.Stat(*kubeconfig); err == nil && (info.Size() > 0 || !info.Mode().IsRegular()) {
		return fmt.Errorf("%s already exists: remove it or name another file", *kubeconfig)
	}
	cluster, err := lab.Start(ctx, opts)
	if err != nil {
		return err
	}
	defer cluster.Stop()
	if cluster.Management != nil {
		fmt.Fprintln(os.Stderr, "lab: the kubeconfig of the management cluster is", cluster.Management.Kubeconfig)
	}
	if err := copyAtomically(cluster.Kubeconfig, *kubeconfig); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "lab: ready, with kubeconfig %s and logs in %s\n", *kubeconfig, cluster.Dir)
	<-ctx.Done()
	if err := os.Remove(*kubeconfig); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// copyAtomically copies a file by way of a rename, so that a script that waits for the file never reads half of it.
func copyAtomically(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(to), ".kubeconfig-")
	if err != nil {
		return err
	}
	_, err = partial.Write(data)
	if err := errors.Join(err, partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), to)
}
