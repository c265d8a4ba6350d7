package component

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/cluster"
)

var (
	metalLBs       = cluster.Custom("metallb.io", "v1beta1", "MetalLB", "metallbs").In("")
	metalLBVersion = versionSource{product: "Red Hat's MetalLB", operators: []string{"metallb-operator"}, fallback: openShiftVersion}

	masterToleration = corev1.Toleration{Key: cluster.MasterRole, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
)

// spec.nodeSelector is the speaker's. It decides which nodes announce addresses, so it is never changed.
var metalLB = declare(product{
	name: "metallb", title: "MetalLB",
	namespaces: []string{"metallb-system"},
	packages:   []string{"metallb-operator"},
	settings: []setting{
		{
			qualifier: "speaker", kind: metalLBs, usual: "metallb-system/metallb", agent: true,
			blocks: []block{{at: "spec", tolerationsKey: "speakerTolerations", workloads: named("speaker", "frr-k8s"), appends: true}},
			adjust: func(o object, in *Instance) {
				withinNodeSelector(o, in)
				// Before 4.12 the list replaced the speaker's own toleration.
				if v := metalLBVersion.of(o); v == nil || v.LessThan(version.MajorMinor(4, 12)) {
					in.PlacementFields[0].DefaultTolerations = []corev1.Toleration{masterToleration}
				}
			},
		},
		{
			qualifier: "controller", kind: metalLBs, usual: "metallb-system/metallb", version: metalLBVersion,
			blocks: []block{{
				at: "spec", selectorKey: "controllerNodeSelector", tolerationsKey: "controllerTolerations",
				workloads: named("controller"), needs: since("4.12"),
			}},
		},
	},
})
