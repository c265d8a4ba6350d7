package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

func TestExampleIsCurrent(t *testing.T) {
	dir := t.TempDir()
	if err := write(dir, files); err != nil {
		t.Fatal(err)
	}
	read := func(dir, name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	for _, file := range files {
		if diff := cmp.Diff(read("../../examples/cluster", file.name), read(dir, file.name)); diff != "" {
			t.Errorf("%s is stale; run make generate:\n%s", file.name, diff)
		}
	}
}

func TestObjectsAgree(t *testing.T) {
	byUID := map[types.UID]object{}
	nodes := map[string]*corev1.Node{}
	namespaces := map[string]bool{"": true}
	for _, file := range files {
		for _, obj := range file.objects() {
			if byUID[obj.GetUID()] != nil {
				t.Errorf("%T %s appears twice", obj, obj.GetName())
			}
			byUID[obj.GetUID()] = obj
			switch obj := obj.(type) {
			case *corev1.Node:
				nodes[obj.Name] = obj
			case *corev1.Namespace:
				namespaces[obj.Name] = true
			}
		}
	}
	for _, obj := range byUID {
		if !namespaces[obj.GetNamespace()] {
			t.Errorf("%T %s: no namespace %s", obj, obj.GetName(), obj.GetNamespace())
		}
		for _, owner := range obj.GetOwnerReferences() {
			if byUID[owner.UID] == nil {
				t.Errorf("%T %s: no owner %s", obj, obj.GetName(), owner.Name)
			}
		}
		if pod, ok := obj.(*corev1.Pod); ok && !admits(nodes[pod.Spec.NodeName], pod) {
			t.Errorf("pod %s could not have been scheduled on %s", pod.Name, pod.Spec.NodeName)
		}
	}
}

func admits(node *corev1.Node, pod *corev1.Pod) bool {
	matches, err := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
	_, untolerated := scheduling.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, pod.Spec.Tolerations, nil, false)
	return err == nil && matches && !untolerated
}
