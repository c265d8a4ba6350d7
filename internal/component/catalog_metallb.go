package component

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/cluster"
)

var (
	metalLBs       = namespaced("metallb.io/v1beta1", "MetalLB", "metallbs")
	metalLBVersion = versionSource{product: "Red Hat's MetalLB", operators: []string{"metallb-operator"}, fallback: openShiftVersion}
)

// The speaker's `spec.nodeSelector` decides which nodes announce addresses, so it is never changed.
var _ = register(Component{
	Name: "metallb", Title: "MetalLB", Order: 25,
	Exemption:  Exemption{Class: ExemptAgent, Owners: []string{"metallb.io"}, ThirdPartyNamespaces: []string{"metallb-system"}},
	namespaces: []string{"metallb-system"},
	packages:   []string{"metallb-operator"},
	resources: []configResource{
		{
			name: "speaker", kind: metalLBs, defaultObject: "metallb-system/metallb", agent: true,
			fields: []fieldSpec{{
				path: "spec", tolerationsKey: "speakerTolerations", workloads: named("speaker", "frr-k8s"),
				operatorAppendsTolerations: true,
			}},
			customize: func(o configObject, in *Instance) {
				tolerateSelectedNodesOnly(o, in)
				// Before 4.12, speakerTolerations replaces the speaker's default toleration.
				if v := metalLBVersion.installed(o); v == nil || v.LessThan(version.MajorMinor(4, 12)) {
					in.PlacementFields[0].DefaultTolerations = []corev1.Toleration{tolerateNoSchedule(cluster.MasterRole)}
				}
			},
		},
		{
			name: "controller", kind: metalLBs, defaultObject: "metallb-system/metallb", version: metalLBVersion,
			fields: []fieldSpec{{
				path: "spec", selectorKey: "controllerNodeSelector", tolerationsKey: "controllerTolerations",
				workloads: named("controller"), minVersion: since("4.12"),
			}},
		},
	},
})
