package scenario

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// template returns a pod template with requests, host ports and inter-pod constraints. addNodePlacement adds the rest.
func (g *generator) template(app string) corev1.PodTemplateSpec {
	t := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{appLabel: app}}}
	t.Spec.Containers = []corev1.Container{g.container("main")}
	if g.chance(15) {
		first := g.container("first")
		if g.chance(50) {
			first.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		t.Spec.InitContainers = []corev1.Container{first}
	}
	if g.chance(18) {
		port := g.port()
		if g.chance(40) {
			t.Spec.HostNetwork = true
			port.HostPort, port.HostIP = 0, ""
		}
		t.Spec.Containers[0].Ports = []corev1.ContainerPort{port}
	}
	g.addInterPodConstraints(&t.Spec, app)
	return t
}

// addInterPodConstraints may add required pod affinity, required pod anti-affinity and topology spread constraints.
func (g *generator) addInterPodConstraints(spec *corev1.PodSpec, app string) {
	var affinity, antiAffinity []corev1.PodAffinityTerm
	if g.chance(28) {
		term := g.term(app)
		if g.chance(30) {
			term.MatchLabelKeys = []string{appsv1.DefaultDeploymentUniqueLabelKey}
		}
		antiAffinity = append(antiAffinity, term)
	}
	if g.chance(6) {
		antiAffinity = append(antiAffinity, g.term(oneOf(g, g.apps...)))
	}
	g.apps = append(g.apps, app)
	if g.chance(10) {
		term := g.term(oneOf(g, g.apps...))
		term.TopologyKey = oneOf(g, term.TopologyKey, corev1.LabelTopologyZone)
		affinity = append(affinity, term)
	}
	spec.Affinity = &corev1.Affinity{
		PodAffinity:     &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: affinity},
		PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: antiAffinity},
	}
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelHostname, g.rackLabel()} {
		if g.chance(12) {
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, g.spread(app, key))
		}
	}
}

func (g *generator) container(name string) corev1.Container {
	c := corev1.Container{Name: name, Image: "example.com/" + name}
	amount := resourceList(oneOf(g, 100, 100, 250, 250, 500, 1000, 2000), oneOf(g, 128, 256, 256, 512, 1024, 4096))
	switch {
	case g.chance(10):
		c.Resources.Limits = amount
	case g.chance(90):
		c.Resources.Requests = amount
	}
	return c
}

func (g *generator) port() corev1.ContainerPort {
	number := oneOf[int32](g, 80, 80, 443)
	return corev1.ContainerPort{
		ContainerPort: number, HostPort: number,
		Protocol: oneOf(g, "", "", corev1.ProtocolTCP, corev1.ProtocolUDP), HostIP: oneOf(g, "", "", "192.0.2.1", "192.0.2.2"),
	}
}

func appSelector(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{appLabel: app}}
}

func (g *generator) term(app string) corev1.PodAffinityTerm {
	key := corev1.LabelHostname
	if g.chance(25) {
		key = oneOf(g, corev1.LabelTopologyZone, corev1.LabelTopologyZone, g.rackLabel())
	}
	return corev1.PodAffinityTerm{LabelSelector: appSelector(app), TopologyKey: key}
}

func (g *generator) spread(app, key string) corev1.TopologySpreadConstraint {
	c := corev1.TopologySpreadConstraint{
		TopologyKey: key, MaxSkew: oneOf[int32](g, 1, 1, 2), LabelSelector: appSelector(app), WhenUnsatisfiable: corev1.DoNotSchedule,
	}
	switch n := g.IntN(100); {
	case n < 15:
		c.WhenUnsatisfiable = corev1.ScheduleAnyway
	case n < 30:
		c.MinDomains = new(oneOf[int32](g, 2, 3))
	case n < 45:
		c.LabelSelector = appSelector(oneOf(g, g.apps...))
	case n < 60:
		c.MatchLabelKeys = []string{appsv1.DefaultDeploymentUniqueLabelKey}
	}
	if g.chance(40) {
		c.NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor)
	}
	// With any key but the scenario's own rack label, ignoring node affinity would count the nodes of other scenarios.
	if key == g.rackLabel() && g.chance(40) {
		c.NodeAffinityPolicy = new(corev1.NodeInclusionPolicyIgnore)
	}
	return c
}

// addNodePlacement usually directs pods to the infra nodes, and sometimes makes a mistake that administrators make.
func (g *generator) addNodePlacement(spec *corev1.PodSpec) {
	switch n := g.IntN(100); {
	case n < 60:
		spec.NodeSelector = map[string]string{poolLabel: "infra"}
	case n < 66:
		spec.NodeSelector = map[string]string{poolLabel: "infra", diskLabel: oneOf(g, "ssd", "ssd", "hdd")}
	case n < 85:
		requirement := oneOf(g,
			corev1.NodeSelectorRequirement{Key: poolLabel, Operator: corev1.NodeSelectorOpIn, Values: []string{"infra"}},
			corev1.NodeSelectorRequirement{Key: diskLabel, Operator: corev1.NodeSelectorOpNotIn, Values: []string{"hdd"}},
			corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{"a", "c"}},
			corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpExists})
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: nodeSelector(requirement)}
	}
	switch n := g.IntN(100); {
	case n < 70:
		spec.Tolerations = []corev1.Toleration{{Key: poolTaint, Operator: corev1.TolerationOpExists}}
	case n < 80:
		spec.Tolerations = []corev1.Toleration{{Key: poolTaint, Value: "infra"}}
	case n < 88:
		spec.Tolerations = []corev1.Toleration{{Key: poolTaint, Value: "infra", Effect: corev1.TaintEffectNoSchedule}}
	case n < 92:
		spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	case n < 96:
		spec.Tolerations = []corev1.Toleration{{Key: poolTaint}}
	}
}

func nodeSelector(r corev1.NodeSelectorRequirement) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{r}}}}
}
