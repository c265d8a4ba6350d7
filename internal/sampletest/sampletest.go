// Package sampletest gives tests the sample cluster in examples/cluster, and variations of it.
package sampletest

import (
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

// These workers of the sample cluster are each in a different zone, and each runs an application.
const (
	WorkerA = "ip-10-0-11-21.ec2.internal"
	WorkerB = "ip-10-0-41-21.ec2.internal"
	WorkerC = "ip-10-0-71-21.ec2.internal"
)

// Kinds returns the kinds that an audit without a layout reads.
func Kinds() []cluster.Kind { return audit.Kinds(v1alpha1.InfraLayoutSpec{}) }

// Cluster reads the sample cluster, which has three control-plane nodes and six workers in three zones.
func Cluster(t testing.TB) *cluster.Snapshot {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	s, err := dump.Read(t.Context(), []string{filepath.Join(filepath.Dir(here), "../../examples/cluster")}, Kinds())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// WithInfraLabel adds the infra label to nodes, and leaves their applications on them.
func WithInfraLabel(s *cluster.Snapshot, names ...string) *cluster.Snapshot {
	for _, name := range names {
		n := s.Node(name).DeepCopy()
		n.Labels[cluster.InfraRole] = ""
		s = s.With(n)
	}
	return s
}

// WithMoreWorkers adds workers, each of which is a copy of an existing worker with one of its pods.
func WithMoreWorkers(s *cluster.Snapshot, workers int) *cluster.Snapshot {
	var added []cluster.Object
	for i := range workers {
		model := []string{WorkerA, WorkerB, WorkerC}[i%3]
		n, pods := s.Node(model).DeepCopy(), s.PodsOn(model)
		n.Name = fmt.Sprintf("ip-10-1-%d-%d.ec2.internal", i/200, i%200)
		n.UID, n.Labels[corev1.LabelHostname], n.Annotations = types.UID(n.Name), n.Name, nil
		delete(n.Labels, cluster.InfraRole)
		pod := pods[len(pods)-1].DeepCopy()
		pod.Name, pod.Spec.NodeName = fmt.Sprint(pod.Name, "-", i), n.Name
		added = append(added, n, pod)
	}
	return s.With(added...)
}

// WithID gives the cluster another ID.
func WithID(s *cluster.Snapshot, id string) *cluster.Snapshot {
	cv := s.ClusterVersion().DeepCopy()
	cv.Spec.ClusterID = configv1.ClusterID(id)
	return s.With(cv)
}

// WithOrigin returns the same objects with a changed Origin.
func WithOrigin(s *cluster.Snapshot, change func(*cluster.Origin)) *cluster.Snapshot {
	origin := s.Origin()
	origin.Coverage = maps.Clone(origin.Coverage)
	change(&origin)
	objects := lists.FlatMap(Kinds(), s.Objects)
	return cluster.New(origin, objects...)
}

// WithForbidden returns the cluster as it is read by a user who may not list a kind.
func WithForbidden(s *cluster.Snapshot, kind cluster.Kind) *cluster.Snapshot {
	refs := lists.Map(s.Objects(kind), cluster.RefOf)
	return WithOrigin(s.Without(refs...), func(origin *cluster.Origin) {
		origin.Coverage[kind.GroupKind()] = cluster.KindCoverage{Reason: "listing " + kind.Resource + " is forbidden"}
	})
}

// FromManifests returns a cluster that has these objects, and is known to have no others.
func FromManifests(t testing.TB, manifests ...string) *cluster.Snapshot {
	t.Helper()
	const header = `{apiVersion: infranodes.dev/v1alpha1, kind: ClusterSnapshot, formatVersion: 1, seen: [{resource: "*"}]}`
	text := "---\n" + strings.Join(append(manifests, header), "\n---\n")
	s, err := dump.Read(t.Context(), []string{"-"}, Kinds(), dump.WithStdin(strings.NewReader(text)))
	if err != nil {
		t.Fatal(err)
	}
	return s
}
