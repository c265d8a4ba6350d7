//go:build unix

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
)

// trimmed has the fields that affect placement. A pod, a node, a workload or a list can be decoded into it.
type trimmed struct {
	Kind     string
	Metadata struct {
		Name, Namespace string
		Labels          map[string]string
		OwnerReferences []struct{ Kind, Name string } `yaml:"ownerReferences"`
	}
	Spec struct {
		NodeName            string         `yaml:"nodeName"`
		NodeSelector        map[string]any `yaml:"nodeSelector"`
		Tolerations, Taints []struct{ Key, Operator, Value, Effect string }
		Containers          []struct {
			Name      string
			Resources struct{ Requests map[string]string }
		}
		Replicas int
		Template *trimmed
	}
	Status struct {
		Phase       string
		Allocatable map[string]string
	}
	Items []trimmed
}

// listOnly lists all pods in one protobuf request with client-go, and does nothing else. It is the live baseline.
func listOnly(kubeconfig string) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(err)
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := corev1client.NewForConfig(config)
	must(err)
	pods, err := client.Pods(metav1.NamespaceAll).List(context.Background(), metav1.ListOptions{})
	must(err)
	if len(pods.Items) < small.pods {
		must(fmt.Errorf("the lab has only %d pods", len(pods.Items)))
	}
}

// decodeOnly parses the YAML files in dir and does nothing else. It is the baseline, since any reader must do this much.
func decodeOnly(dir string) {
	names := yamlFiles(dir)
	decoded := make([][]trimmed, len(names))
	var group errgroup.Group
	group.SetLimit(threads)
	for i, name := range names {
		group.Go(func() error {
			data, err := os.ReadFile(name)
			for decoder := yaml.NewDecoder(bytes.NewReader(data)); err == nil; {
				var document trimmed
				err = decoder.Decode(&document)
				decoded[i] = append(decoded[i], document)
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return fmt.Errorf("%s: %w", name, err)
		})
	}
	must(group.Wait())
}
