//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/infranodes/oc-infra/internal/cluster"
)

const (
	replicas         = 5
	appsPerNamespace = 20
	infraNodes       = 3
)

// size is what a generated cluster adds to the sample cluster.
type size struct{ nodes, pods int }

func (s size) String() string { return fmt.Sprintf("%d nodes, %d pods", s.nodes, s.pods) }

// dataset is a generated cluster.
type dataset struct {
	size
	dir string
	// bytes counts the files that have to be parsed.
	bytes int64
}

// generate writes the sample cluster, and beside it a must-gather with further nodes and applications. Some nodes are labelled
// infra and run applications, so that audit has findings and plan has pods to evict and place.
func generate(dir string, s size) dataset {
	must(os.CopyFS(dir, os.DirFS("examples/cluster")))
	write := func(text string, path ...string) {
		name := filepath.Join(append([]string{dir, "gather"}, path...)...)
		must(os.MkdirAll(filepath.Dir(name), 0o750))
		must(os.WriteFile(name, []byte(text), 0o600))
	}
	serial := 0
	fill := func(template string, pairs ...string) string {
		serial++
		pairs = append(pairs, started.Format(time.RFC3339), started.Add(time.Duration(serial)*time.Second).Format(time.RFC3339))
		return strings.NewReplacer(append(pairs, "UID", uid(serial), "SERIAL", fmt.Sprint(serial))...).Replace(template)
	}
	nodeName := func(i int) string { return fmt.Sprintf("node-%03d", i%s.nodes) }

	worker, infra := toYAML(node(cluster.WorkerRole)), toYAML(node(cluster.WorkerRole, cluster.InfraRole))
	for i := range s.nodes {
		text := worker
		if i < infraNodes {
			text = infra
		}
		write(fill(text, "NODE", nodeName(i), "ZONE", "us-east-1"+string("abc"[i%3])),
			"cluster-scoped-resources/core/nodes", nodeName(i)+".yaml")
	}

	namespaceText, deploymentText, podText := toYAML(namespace()), toYAML([]cluster.Object{deployment()}),
		toYAML([]cluster.Object{pod()})
	for placed := 0; placed < s.pods; {
		ns := fmt.Sprintf("team-%03d", placed/(replicas*appsPerNamespace))
		var deployments, pods strings.Builder
		for app := range appsPerNamespace {
			names := []string{"NAMESPACE", ns, "APP", fmt.Sprint("app-", app), "OWNER", uid(-serial)}
			deployments.WriteString(fill(deploymentText, names...))
			for range replicas {
				pods.WriteString(fill(podText, append(names, "NODE", nodeName(placed))...))
				placed++
			}
		}
		write(fill(namespaceText, "NAMESPACE", ns), "namespaces", ns, ns+".yaml")
		write("apiVersion: apps/v1\nitems:\n"+deployments.String()+"kind: DeploymentList\n", "namespaces", ns, "apps/deployments.yaml")
		write("apiVersion: v1\nitems:\n"+pods.String()+"kind: PodList\n", "namespaces", ns, "core/pods.yaml")
	}

	d := dataset{size: s, dir: dir}
	for _, name := range yamlFiles(dir) {
		info, err := os.Stat(name)
		must(err)
		d.bytes += info.Size()
	}
	return d
}

func uid(n int) string { return fmt.Sprintf("%08x-4711-4eb3-a854-210a460400e4", uint32(n)) }

// toYAML returns an object, or the items of a list, as oc would print it.
func toYAML(value any) string {
	data, err := json.Marshal(value)
	must(err)
	var fields any
	must(yaml.Unmarshal(data, &fields))
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	must(encoder.Encode(fields))
	return text.String()
}

func yamlFiles(dir string) (names []string) {
	must(filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		if filepath.Ext(name) == ".yaml" {
			names = append(names, name)
		}
		return err
	}))
	return names
}
