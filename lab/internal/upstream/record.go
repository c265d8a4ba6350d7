// Package upstream reads the recorded workloads that OpenShift's real ingress, DNS and image registry operators
// generated for a table of placements. Tests compare both the simulated operators and oc-infra's predictions with them.
package upstream

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// A Case is an operator's configuration object, such as an IngressController, before and after its placement changes.
type Case struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Found and Moved are the object's spec before and after the move. A revert restores Found.
	Found json.RawMessage `json:"found"`
	Moved json.RawMessage `json:"moved"`
	// NodeSet names one of the lists of nodes in cases.yaml. The default is "zoned".
	NodeSet string `json:"nodes"`

	// These fields apply only to routers. Publishing defaults to LoadBalancerService.
	Publishing       operatorv1.EndpointPublishingStrategyType `json:"publishing"`
	DefaultPlacement configv1.DefaultPlacement                 `json:"defaultPlacement"`
	SingleReplica    bool                                      `json:"singleReplica"`
}

// Results are the workload as its operator left it after each step of a Case.
type Results struct {
	Found    Scheduling `json:"found"`
	Moved    Scheduling `json:"moved"`
	Reverted Scheduling `json:"reverted"`
}

// A Recording is a Case with the Results that one release gave for it.
type Recording struct {
	Case
	Release string
	Nodes   []corev1.Node
	Results Results
}

// Read returns the recordings in dir. Each file must have results for every case of the kinds that it lists.
func Read(dir string) ([]Recording, error) {
	var inputs struct {
		Nodes map[string][]corev1.Node `json:"nodes"`
		Cases []Case                   `json:"cases"`
	}
	if err := readFile(filepath.Join(dir, "cases.yaml"), &inputs); err != nil {
		return nil, err
	}
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*.yaml"))
	if err != nil {
		return nil, err
	}
	var recordings []Recording
	for _, path := range paths {
		var record struct {
			Repository string             `json:"repository"`
			Commit     string             `json:"commit"`
			Kinds      []string           `json:"kinds"`
			Results    map[string]Results `json:"results"`
		}
		if err := readFile(path, &record); err != nil {
			return nil, err
		}
		for _, c := range inputs.Cases {
			if !slices.Contains(record.Kinds, c.Kind) {
				continue
			}
			results, ok := record.Results[c.Name]
			if !ok {
				return nil, fmt.Errorf("%s has no results for %q", path, c.Name)
			}
			c.Publishing = cmp.Or(c.Publishing, operatorv1.LoadBalancerServiceStrategyType)
			recordings = append(recordings, Recording{
				Case:    c,
				Release: filepath.Base(filepath.Dir(path)),
				Nodes:   inputs.Nodes[cmp.Or(c.NodeSet, "zoned")],
				Results: results,
			})
		}
	}
	for _, c := range inputs.Cases {
		if !slices.ContainsFunc(recordings, func(t Recording) bool { return t.Name == c.Name }) {
			return nil, fmt.Errorf("%s has no results for %q in any release", dir, c.Name)
		}
	}
	return recordings, nil
}

func readFile(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// Strict YAML decoding refuses a key that overrides a key merged in with "<<", so the text is converted to JSON first.
	text, err = yaml.YAMLToJSON(text)
	if err == nil {
		err = yaml.UnmarshalStrict(text, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Scheduling is the part of a workload that decides where its pods go and how they are replaced.
type Scheduling struct {
	NodeSelector map[string]string                 `json:"nodeSelector"`
	Tolerations  []corev1.Toleration               `json:"tolerations"`
	Affinity     corev1.Affinity                   `json:"affinity"`
	Spread       []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints"`
	Replicas     *int32                            `json:"replicas"`
	// Strategy holds a DaemonSet's updateStrategy too, which has the same fields.
	Strategy        appsv1.DeploymentStrategy `json:"strategy"`
	MinReadySeconds int32                     `json:"minReadySeconds"`
}

const (
	hashLabel = "ingresscontroller.operator.openshift.io/hash"
	// hashPlaceholder is what a recording has in place of the value of hashLabel in the router's pod template.
	hashPlaceholder = "OWN-HASH"
)

// SchedulingOf returns a copy of the scheduling fields of a Deployment, a DaemonSet or a CronJob. It replaces a router's
// revision hash with the placeholder that the recordings use.
func SchedulingOf(workload runtime.Object) (Scheduling, error) {
	var s Scheduling
	var template corev1.PodTemplateSpec
	switch w := workload.(type) {
	case *appsv1.Deployment:
		template = w.Spec.Template
		s.Replicas = w.Spec.Replicas
		s.Strategy = w.Spec.Strategy
		s.MinReadySeconds = w.Spec.MinReadySeconds
	case *appsv1.DaemonSet:
		template = w.Spec.Template
		s.MinReadySeconds = w.Spec.MinReadySeconds
		s.Strategy.Type = appsv1.DeploymentStrategyType(w.Spec.UpdateStrategy.Type)
		s.Strategy.RollingUpdate = (*appsv1.RollingUpdateDeployment)(w.Spec.UpdateStrategy.RollingUpdate)
	case *batchv1.CronJob:
		template = w.Spec.JobTemplate.Spec.Template
	default:
		return s, fmt.Errorf("%T is not a workload", workload)
	}
	pod := template.Spec
	s.NodeSelector = pod.NodeSelector
	s.Tolerations = pod.Tolerations
	s.Spread = pod.TopologySpreadConstraints
	if pod.Affinity != nil {
		s.Affinity = *pod.Affinity
	}
	text, err := json.Marshal(s)
	if err != nil {
		return s, err
	}
	if hash := template.Labels[hashLabel]; hash != "" {
		text = []byte(strings.ReplaceAll(string(text), `"`+hash+`"`, `"`+hashPlaceholder+`"`))
	}
	var copied Scheduling
	err = json.Unmarshal(text, &copied)
	return copied, err
}
