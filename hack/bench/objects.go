//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// The objects here are templates. Each is turned into YAML once, and the words in capitals are replaced in every copy.

var created = metav1.NewTime(time.Date(2026, 11, 17, 21, 40, 0, 0, time.UTC))

// started stands for a time that differs in each pod. Otherwise the reader would find replicas more alike than real ones are.
var started = metav1.NewTime(created.Add(time.Minute))

const digest = "@sha256:5f1c2e0b7a9d4c3e8b6a1f0d2c4e6a8b0d1f3e5c7a9b2d4f6e8c0a1b3d5f7e9c"

func metadata(namespace, name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name, Labels: labels, UID: "UID", ResourceVersion: "4711", CreationTimestamp: created,
	}
}

func resources(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
}

func namespace() *corev1.Namespace {
	ns := cluster.Namespaces.New().(*corev1.Namespace)
	ns.ObjectMeta = metadata("", "NAMESPACE", map[string]string{corev1.LabelMetadataName: "NAMESPACE"})
	return ns
}

func node(roles ...string) *corev1.Node {
	n := cluster.Nodes.New().(*corev1.Node)
	n.ObjectMeta = metadata("", "NODE", map[string]string{
		corev1.LabelHostname: "NODE", corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
		corev1.LabelInstanceTypeStable: "m6i.8xlarge", corev1.LabelTopologyRegion: "us-east-1",
		corev1.LabelTopologyZone: "ZONE", "topology.ebs.csi.aws.com/zone": "ZONE",
	})
	for _, role := range roles {
		n.Labels[role] = ""
	}
	n.Status.Capacity = resources("32", "128Gi")
	n.Status.Capacity[corev1.ResourcePods] = resource.MustParse("250")
	n.Status.Allocatable = n.Status.Capacity
	n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: created}}
	for i := range 50 {
		n.Status.Images = append(n.Status.Images,
			corev1.ContainerImage{Names: []string{fmt.Sprint("registry.example.com/image-", i, digest)}, SizeBytes: 5e8})
	}
	addManagedFields(n, "kubelet")
	return n
}

func podTemplate() corev1.PodTemplateSpec {
	labels := map[string]string{"app": "APP", "app.kubernetes.io/part-of": "NAMESPACE", "app.kubernetes.io/version": "v2.4.1"}
	spec := corev1.PodSpec{
		ServiceAccountName: "default", DNSPolicy: corev1.DNSClusterFirst, RestartPolicy: corev1.RestartPolicyAlways,
		SchedulerName: corev1.DefaultSchedulerName, NodeSelector: map[string]string{corev1.LabelOSStable: "linux"},
		TopologySpreadConstraints: []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.ScheduleAnyway,
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "APP"}},
		}},
	}
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
			Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
		})
	}
	var mounts []corev1.VolumeMount
	for _, name := range []string{"settings", "certificates", "trusted-ca"} {
		source := corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}}
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		mounts = append(mounts, corev1.VolumeMount{Name: name, MountPath: "/etc/application/" + name, ReadOnly: true})
	}
	for i, name := range []string{"server", "proxy"} {
		spec.Containers = append(spec.Containers, container(name, int32(8080+i), mounts))
	}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec}
}

func container(name string, port int32, mounts []corev1.VolumeMount) corev1.Container {
	probe := &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(port)}},
		PeriodSeconds: 10, FailureThreshold: 3, SuccessThreshold: 1, TimeoutSeconds: 1,
	}
	c := corev1.Container{
		Name: name, Image: "registry.example.com/NAMESPACE/APP-" + name + digest, ImagePullPolicy: corev1.PullIfNotPresent,
		Args:         []string{"--config=/etc/application/settings/config.yaml", "--log-level=info"},
		Ports:        []corev1.ContainerPort{{Name: name, ContainerPort: port, Protocol: corev1.ProtocolTCP}},
		Resources:    corev1.ResourceRequirements{Requests: resources("100m", "256Mi"), Limits: resources("1", "1Gi")},
		VolumeMounts: mounts, ReadinessProbe: probe,
		SecurityContext: &corev1.SecurityContext{
			RunAsNonRoot: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
	for i := range 9 {
		c.Env = append(c.Env, corev1.EnvVar{
			Name: fmt.Sprint("SETTING_", i), Value: fmt.Sprintf("https://service-%d.NAMESPACE.svc.cluster.local:8443", i),
		})
	}
	return c
}

func deployment() *appsv1.Deployment {
	d := cluster.Deployments.New().(*appsv1.Deployment)
	d.Spec = appsv1.DeploymentSpec{Replicas: new(int32(replicas)), Template: podTemplate()}
	d.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "APP"}}
	d.ObjectMeta = metadata("NAMESPACE", "APP", d.Spec.Template.Labels)
	d.Status = appsv1.DeploymentStatus{
		Replicas: replicas, UpdatedReplicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas,
	}
	addManagedFields(d, "kubectl")
	return d
}

func pod() *corev1.Pod {
	p, template := cluster.Pods.New().(*corev1.Pod), podTemplate()
	p.ObjectMeta, p.Spec = metadata("NAMESPACE", "APP-7f5cdf4948-SERIAL", template.Labels), template.Spec
	p.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = "7f5cdf4948"
	p.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "APP-7f5cdf4948", UID: "OWNER", Controller: new(true),
	}}
	network := `{"ip_addresses":["10.131.0.17/23"],"mac_address":"0a:58:0a:83:00:11","gateway_ips":["10.131.0.1"],"role":"primary"}`
	p.Annotations = map[string]string{
		"openshift.io/scc": "restricted-v2", "k8s.ovn.org/pod-networks": network, "k8s.v1.cni.cncf.io/network-status": network,
	}
	p.Spec.NodeName = "NODE"
	p.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, HostIP: "10.0.11.21", PodIP: "10.131.0.17", QOSClass: corev1.PodQOSBurstable, StartTime: &created,
	}
	for _, condition := range []corev1.PodConditionType{
		corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled,
	} {
		p.Status.Conditions = append(p.Status.Conditions,
			corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: started})
	}
	for _, c := range p.Spec.Containers {
		p.Status.ContainerStatuses = append(p.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, ImageID: c.Image, ContainerID: "cri-o://" + digest[8:], Ready: true, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: created}},
		})
	}
	addManagedFields(p, "kube-controller-manager")
	return p
}

// addManagedFields adds managedFields, which are two fifths of a real pod's YAML.
func addManagedFields(o cluster.Object, manager string) {
	fields, err := cluster.ToMap(o)
	must(err)
	raw, err := json.Marshal(fieldSet(fields))
	must(err)
	o.SetManagedFields([]metav1.ManagedFieldsEntry{{
		Manager: manager, Operation: metav1.ManagedFieldsOperationUpdate, Time: &created, FieldsType: "FieldsV1",
		APIVersion: cluster.RefOf(o).APIVersion, FieldsV1: metav1.NewFieldsV1(string(raw)),
	}})
}

func fieldSet(value any) map[string]any {
	set := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for key, nested := range value {
			if !strings.HasSuffix(key, "Statuses") {
				set["f:"+key] = fieldSet(nested)
			}
		}
	case []any:
		for _, item := range value {
			fields, _ := item.(map[string]any)
			for _, key := range []string{"name", "type"} {
				if id, ok := fields[key].(string); ok {
					set[fmt.Sprintf("k:{%q:%q}", key, id)] = fieldSet(item)
				}
			}
		}
	}
	return set
}
