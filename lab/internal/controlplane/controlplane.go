// Package controlplane runs etcd and the Kubernetes control plane on loopback.
package controlplane

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/infranodes/oc-infra/lab/internal/programs"
)

//go:embed audit-policy.yaml
var auditPolicy []byte

const startAttempts = 3

// controllers lists the controllers that kube-controller-manager runs. The node lifecycle controller is optional,
// because it needs heartbeats from every node.
var controllers = []string{
	"deployment-controller", "replicaset-controller", "statefulset-controller", "daemonset-controller",
	"disruption-controller", "taint-eviction-controller", "garbage-collector-controller", "namespace-controller",
	"persistentvolume-binder-controller", "persistentvolumeclaim-protection-controller",
	"persistentvolume-protection-controller", "clusterrole-aggregation-controller",
}

const schedulerConfig = `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection: {leaderElect: false}
clientConnection: {kubeconfig: %q, qps: 1000, burst: 2000}
podInitialBackoffSeconds: 1
podMaxBackoffSeconds: 1
`

// A ControlPlane is a running etcd and API server, with the scheduler and controller manager if they were started.
type ControlPlane struct {
	// Serving is a certificate for any server on loopback, and CA its issuer.
	Serving KeyPair
	CA      []byte

	dir               string
	paths             programs.Paths
	authority         *authority
	etcdPort, apiPort int

	// Options set these.
	apiServerFlags, controllerManagerFlags, extraControllers, env []string

	mu        sync.Mutex
	processes []*process
	apiServer *process
	cpuTimes  []string
}

// Start runs etcd and the API server with their files in dir, and returns when the server is ready.
func Start(ctx context.Context, paths programs.Paths, dir string, options ...Option) (c *ControlPlane, err error) {
	// On a busy machine another process can take a port first, or the API server can miss a deadline of its own and exit.
	for range startAttempts {
		if c, err = start(ctx, paths, dir, options); !errors.Is(err, ErrStopped) {
			break
		}
		if err := os.RemoveAll(filepath.Join(dir, "etcd")); err != nil {
			return nil, err
		}
	}
	return c, err
}

func start(ctx context.Context, paths programs.Paths, dir string, options []Option) (*ControlPlane, error) {
	ports, err := freePorts(3)
	if err != nil {
		return nil, err
	}
	c := &ControlPlane{dir: dir, paths: paths, etcdPort: ports[0], apiPort: ports[1]}
	for _, option := range options {
		option(c)
	}
	if err := c.writeFiles(); err != nil {
		return nil, err
	}
	clientURL, peerURL := fmt.Sprintf("http://127.0.0.1:%d", c.etcdPort), fmt.Sprintf("http://127.0.0.1:%d", ports[2])
	_, err = c.run(paths.Etcd, "--data-dir="+c.path("etcd"), "--unsafe-no-fsync", "--logger=zap", "--log-level=error",
		"--listen-client-urls="+clientURL, "--advertise-client-urls="+clientURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL,
		"--heartbeat-interval=40", "--election-timeout=200")
	if err == nil {
		err = c.startAPIServer(ctx)
	}
	if err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *ControlPlane) path(name string) string { return filepath.Join(c.dir, name) }

// AuditLog is the file in which the API server records requests.
func (c *ControlPlane) AuditLog() string { return c.path("audit.log") }

func (c *ControlPlane) writeFiles() (err error) {
	if c.authority, err = newAuthority(); err != nil {
		return err
	}
	c.CA = c.authority.pem
	if c.Serving, err = c.authority.issue("lab"); err != nil {
		return err
	}
	tokenKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	for name, data := range map[string][]byte{
		"ca.crt": c.CA, "serving.crt": c.Serving.Cert, "serving.key": c.Serving.Key,
		"tokens.key": tokenKey, "audit-policy.yaml": auditPolicy,
	} {
		err = errors.Join(err, os.WriteFile(c.path(name), data, 0o600))
	}
	return err
}

func (c *ControlPlane) startAPIServer(ctx context.Context) (err error) {
	flags := []string{
		fmt.Sprintf("--etcd-servers=http://127.0.0.1:%d", c.etcdPort), fmt.Sprintf("--secure-port=%d", c.apiPort),
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--cert-dir=" + c.dir, "--client-ca-file=" + c.path("ca.crt"),
		"--tls-cert-file=" + c.path("serving.crt"), "--tls-private-key-file=" + c.path("serving.key"),
		"--service-account-issuer=oc-infra-lab", "--service-account-key-file=" + c.path("tokens.key"),
		"--service-account-signing-key-file=" + c.path("tokens.key"),
		"--service-cluster-ip-range=172.30.0.0/16", "--authorization-mode=RBAC", "--allow-privileged",
		"--enable-priority-and-fairness=false", "--max-requests-inflight=0", "--max-mutating-requests-inflight=0", "--profiling=false",
		"--etcd-healthcheck-timeout=1m", "--etcd-readycheck-timeout=1m", "--etcd-count-metric-poll-period=0",
		"--enable-admission-plugins=PodNodeSelector,PodTolerationRestriction",
		// A dump has no ServiceAccounts, and its pods rely on OpenShift's security context constraints, which the lab
		// lacks.
		"--disable-admission-plugins=ServiceAccount,PodSecurity,TaintNodesByCondition",
		// No node has an address of this type, so "oc logs" never dials a replayed node's address.
		"--kubelet-preferred-address-types=None",
		"--audit-policy-file=" + c.path("audit-policy.yaml"), "--audit-log-path=" + c.AuditLog(), "--audit-log-maxsize=10000",
	}
	c.apiServer, err = c.run(c.paths.APIServer, append(flags, c.apiServerFlags...)...)
	if err != nil {
		return err
	}
	config, err := c.InternalConfig("lab:probe")
	if err != nil {
		return err
	}
	probe, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, 5*time.Minute, true, func(ctx context.Context) (bool, error) {
		return probe.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error() == nil, c.Err()
	})
	if err != nil {
		return fmt.Errorf("waiting for the API server: %w", err)
	}
	return nil
}

// RestartAPIServer kills the API server and, after downtime, starts another at the same address.
func (c *ControlPlane) RestartAPIServer(ctx context.Context, downtime time.Duration) error {
	c.mu.Lock()
	c.processes = slices.DeleteFunc(c.processes, func(p *process) bool { return p == c.apiServer })
	c.mu.Unlock()
	c.apiServer.kill()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(downtime):
		return c.startAPIServer(ctx)
	}
}

// StartScheduler runs kube-scheduler with its default profile.
func (c *ControlPlane) StartScheduler() error {
	kubeconfig, err := c.internalKubeconfig("system:kube-scheduler")
	if err != nil {
		return err
	}
	if err := os.WriteFile(c.path("scheduler.yaml"), fmt.Appendf(nil, schedulerConfig, kubeconfig), 0o600); err != nil {
		return err
	}
	_, err = c.run(c.paths.Scheduler, "--config="+c.path("scheduler.yaml"), "--secure-port=0")
	return err
}

// StartControllerManager runs the controllers that workloads, volumes and evictions need.
func (c *ControlPlane) StartControllerManager() error {
	kubeconfig, err := c.internalKubeconfig("system:kube-controller-manager")
	if err != nil {
		return err
	}
	flags := []string{
		"--kubeconfig=" + kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--kube-api-qps=1000", "--kube-api-burst=2000", "--flex-volume-plugin-dir=" + c.path("flexvolume"),
		"--controllers=" + strings.Join(slices.Concat(controllers, c.extraControllers), ","),
	}
	_, err = c.run(c.paths.ControllerManager, append(flags, c.controllerManagerFlags...)...)
	return err
}

func (c *ControlPlane) run(path string, args ...string) (*process, error) {
	p, err := startProcess(c.dir, c.env, path, args...)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes = append(c.processes, p)
	return p, nil
}

// Err returns an error for each program that has exited unexpectedly.
func (c *ControlPlane) Err() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.processes {
		err = errors.Join(err, p.err())
	}
	return err
}

// CPUTime lists the CPU time that each program used. It is complete only after Stop.
func (c *ControlPlane) CPUTime() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Join(c.cpuTimes, ", ")
}

// Stop ends every program and waits for it.
func (c *ControlPlane) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range slices.Backward(c.processes) {
		p.kill()
		used := p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
		c.cpuTimes = append(c.cpuTimes, fmt.Sprintf("%s %.1fs", p.name, used.Seconds()))
	}
	c.processes = nil
}

// Config returns unthrottled client settings for a user.
func (c *ControlPlane) Config(user string, groups ...string) (*rest.Config, error) {
	pair, err := c.authority.issue(user, groups...)
	if err != nil {
		return nil, err
	}
	return &rest.Config{
		Host:            fmt.Sprintf("https://127.0.0.1:%d", c.apiPort),
		TLSClientConfig: rest.TLSClientConfig{CAData: c.CA, CertData: pair.Cert, KeyData: pair.Key},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}, nil
}

// InternalConfig is like Config, for a part of the lab itself. The user may do anything, and the audit log leaves out
// most of its requests.
func (c *ControlPlane) InternalConfig(user string) (*rest.Config, error) {
	return c.Config(user, "system:masters", "lab:internal")
}

func (c *ControlPlane) internalKubeconfig(user string) (string, error) {
	config, err := c.InternalConfig(user)
	if err != nil {
		return "", err
	}
	return c.WriteKubeconfig(config)
}

// WriteKubeconfig saves config in a new file and returns its path.
func (c *ControlPlane) WriteKubeconfig(config *rest.Config) (string, error) {
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"lab": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"lab": {
			ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken,
		}},
		Contexts:       map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: "lab"}},
		CurrentContext: "lab",
	})
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(c.dir, "*.kubeconfig")
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Close())
}
