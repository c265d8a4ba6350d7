package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/install"
	"github.com/infranodes/oc-infra/internal/redact"
	"github.com/infranodes/oc-infra/internal/report"
)

// installFlags are the flags that install and uninstall share.
type installFlags struct {
	dryRun  dryRun
	timeout time.Duration
	output  format
}

func (f *installFlags) add(cmd *cobra.Command, dryRunUsage string) {
	f.dryRun.addFlag(cmd)
	cmd.Flags().Lookup("dry-run").Usage = dryRunUsage
	cmd.Flags().DurationVar(&f.timeout, "timeout", 5*time.Minute, "stop waiting after `DURATION`; 0 means never")
	f.output.addFlag(cmd)
}

func (f *installFlags) check(cmd *cobra.Command) error {
	if f.timeout < 0 {
		return usagef("--timeout cannot be negative")
	}
	return forbidManagement(cmd, "the operator does not use a management cluster")
}

func (f *installFlags) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if f.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, f.timeout)
}

// terminal returns standard output, or standard error if -o reserves standard output for the objects.
func (f *installFlags) terminal(a *app) report.Terminal {
	if f.output == formatText {
		return a.stdout
	}
	return a.stderr
}

// changePrinter returns a function that prints a line for a change, as oc does.
func (f *installFlags) changePrinter(a *app) func(install.Change) {
	suffix := map[dryRun]string{dryRunClient: " (dry run)", dryRunServer: " (server dry run)"}[f.dryRun]
	return func(change install.Change) { fmt.Fprintln(f.terminal(a).Out, redact.MaskURLs(change.String())+suffix) }
}

func (f *installFlags) printObjects(a *app, objects []*install.Object) error {
	if f.output == formatText {
		return nil
	}
	return a.encode(f.output, install.List(objects))
}

func connectInstaller(a *app) (_ *install.Cluster, server string, _ error) {
	config, err := a.kubeconfig.restConfig()
	if err != nil {
		return nil, "", err
	}
	cluster, err := install.Connect(config)
	return cluster, config.Host, err
}

// failIfRefused prints an install.RefusedError, and ends the command with exitFailed. It returns any other error unchanged.
func failIfRefused(a *app, err error) error {
	if _, refused := errors.AsType[*install.RefusedError](err); !refused {
		return err
	}
	printError(a, err)
	return errFailed
}

// failAfterWrites prints an error that came after the first write, and ends the command with exitFailed.
func failAfterWrites(a *app, cmd *cobra.Command, err error, hints ...report.Hint) error {
	printError(a, err)
	if _, refused := errors.AsType[*install.RefusedError](err); !refused {
		_ = a.stderr.Hints(append(hints, report.Hint{Text: "To continue:", Command: a.commandLine(cmd, cmd.Name())})...)
	}
	return errFailed
}

type installOptions struct {
	installFlags
	image, downloadURL   string
	wait, forceConflicts bool
}

func installCommand(a *app) *cobra.Command {
	var o installOptions
	cmd := &cobra.Command{
		Use:   "install --image IMAGE",
		Short: "Install or upgrade the operator, without a catalog",
		Long: `Install the operator in the namespace oc-infra, with its CRD, roles, alerts and console dashboard,
and wait until it runs. Run the command again with another image to upgrade. The manifests are
those of this plugin's release, so use the image of the same release.

The operator changes nothing until you create an InfraLayout with mode Enforce.`,
		Example: `  # Install the operator
  oc infra install --image registry.example.com/tools/oc-infra:v1

  # Print the manifests. This needs no cluster
  oc infra install --image registry.example.com/tools/oc-infra:v1 --dry-run -o yaml`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.image, "image", "", "run the operator from this `IMAGE`")
	flags.StringVar(&o.downloadURL, "download-url", "", "link to the plugin at this https `URL` from the console's command line tools")
	flags.BoolVar(&o.forceConflicts, "force-conflicts", false, "overwrite a CRD, role or other object that was created in another way")
	flags.BoolVar(&o.wait, "wait", true, "wait until the operator's pod is available")
	o.add(cmd, "change nothing; with the `MODE` client only list the objects, and with server also compare them with the cluster")
	return cmd
}

func (o *installOptions) run(a *app, cmd *cobra.Command) error {
	if err := o.check(cmd); err != nil {
		return err
	}
	if o.image == "" {
		return usagef("install needs --image, the operator's image in a registry that the cluster can pull from")
	}
	manifests, err := install.Manifests(o.image, o.downloadURL)
	if err != nil {
		return usageError{err}
	}
	printChange := o.changePrinter(a)
	if o.dryRun == dryRunClient {
		if o.output == formatText {
			for _, object := range manifests {
				printChange(install.Change{Object: object, Outcome: install.Created})
			}
		}
		return o.printObjects(a, manifests)
	}

	cluster, _, err := connectInstaller(a)
	if err != nil {
		return err
	}
	ctx, cancel := o.withTimeout(cmd.Context())
	defer cancel()
	installation, err := cluster.PlanInstall(ctx, manifests, o.forceConflicts)
	if err != nil {
		return failIfRefused(a, err)
	}
	var applied []*install.Object
	recordChange := func(change install.Change) {
		printChange(change)
		if change.Outcome != install.Skipped {
			applied = append(applied, change.Object)
		}
	}
	if o.dryRun == dryRunServer {
		for _, change := range installation.Changes {
			recordChange(change)
		}
		return o.printObjects(a, applied)
	}
	if err := installation.Run(ctx, recordChange); err != nil {
		return failAfterWrites(a, cmd, err)
	}
	if o.wait {
		if err := installation.AwaitRollout(ctx); err != nil {
			describePods := a.suggest.command([]string{a.cli, "describe", "pods", "-n", install.Namespace})
			return failAfterWrites(a, cmd, err, report.Hint{Text: "To see why the operator does not run:", Command: describePods})
		}
		fmt.Fprintln(o.terminal(a).Out, "The operator is running.")
	}
	return o.printObjects(a, applied)
}
