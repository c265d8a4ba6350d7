# The part of the ClusterServiceVersion that is written by hand. hack/release adds the version, the images, the icon, the
# examples, the Deployment, the permissions, and each descriptor's description, which it takes from the CRD.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    capabilities: Seamless Upgrades
    categories: OpenShift Optional
    description: Moves the router, registry, monitoring and logging to infrastructure nodes, and keeps them there.
    repository: https://github.com/infranodes/oc-infra
    # The ServiceMonitor's server name and one alert name this namespace.
    operatorframework.io/suggested-namespace: oc-infra
    operatorframework.io/cluster-monitoring: "true"
    features.operators.openshift.io/disconnected: "true"
    features.operators.openshift.io/fips-compliant: "false"
    features.operators.openshift.io/proxy-aware: "false"
    features.operators.openshift.io/tls-profiles: "false"
    features.operators.openshift.io/token-auth-aws: "false"
    features.operators.openshift.io/token-auth-azure: "false"
    features.operators.openshift.io/token-auth-gcp: "false"
spec:
  displayName: Infra Nodes
  description: |
    oc-infra gives a cluster infrastructure nodes, and moves the router, the image registry, monitoring and logging onto them.
    Such nodes need no OpenShift subscription, as long as no application runs there.

    Install the operator in the namespace `oc-infra`, and create an InfraLayout named `cluster`. In the mode `Observe`, the
    operator only lists in the layout's status what it would change. In the mode `Enforce`, it makes those changes and repairs drift.

    Before you uninstall the operator, set the layout's `guard` to `None` and its `deletionPolicy` to `Retain`. Uninstalling moves nothing.

    oc-infra is not a Red Hat product, and its subscription counts are estimates.
  keywords: [infrastructure nodes, infra nodes, machineset, placement, subscriptions]
  maturity: alpha
  # The CRD has validation rules, which the API server applies from this release on. It is that of OpenShift 4.12.
  minKubeVersion: 1.25.0
  provider:
    name: The oc-infra project
    url: https://github.com/infranodes/oc-infra
  links:
  - name: Documentation
    url: https://github.com/infranodes/oc-infra/blob/main/docs/operator.md
  # The InfraLayout is cluster-scoped. With AllNamespaces, OLM would widen the Role for leader election to the whole cluster.
  installModes:
  - {type: OwnNamespace, supported: true}
  - {type: SingleNamespace, supported: false}
  - {type: MultiNamespace, supported: false}
  - {type: AllNamespaces, supported: false}
  customresourcedefinitions:
    owned:
    - name: infralayouts.infranodes.dev
      version: v1alpha1
      kind: InfraLayout
      displayName: Infra layout
      # The console makes a list of choices from a field's enum, so those fields need only a name and a place in the order.
      specDescriptors:
      - {path: mode, displayName: Mode}
      - {path: pools, displayName: Pools}
      - {path: "pools[0].name", displayName: Name, x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:text"]}
      - {path: "pools[0].machines", displayName: New machines}
      - {path: "pools[0].machines.replicas", displayName: Replicas, x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:number"]}
      - {path: "pools[0].machines.instanceType", displayName: Instance type, x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:text"]}
      - {path: "pools[0].machines.healthCheck", displayName: Health check, x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:booleanSwitch"]}
      - {path: "pools[0].nodes", displayName: Existing nodes}
      - {path: "pools[0].machineSets", displayName: Existing MachineSets}
      - {path: guard, displayName: Guard}
      - {path: approval, displayName: Approval}
      - {path: paused, displayName: Paused, x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:booleanSwitch"]}
      - {path: windows, displayName: Maintenance windows, x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:advanced"]}
      - {path: isolation, displayName: Isolation, x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:advanced"]}
      - {path: exemptWorkloads, displayName: Exempt workloads, x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:advanced"]}
      - {path: machineRemoval, displayName: Machine removal, x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:advanced"]}
      - {path: acceptedRisks, displayName: Accepted risks, x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:advanced"]}
      - {path: deletionPolicy, displayName: Deletion policy, x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:advanced"]}
      statusDescriptors:
      - {path: conditions, displayName: Conditions, x-descriptors: ["urn:alm:descriptor:io.kubernetes.conditions"]}
      - {path: nodes, displayName: Infra nodes, x-descriptors: ["urn:alm:descriptor:text"]}
      - {path: pendingSteps, displayName: Pending steps, x-descriptors: ["urn:alm:descriptor:text"]}
      - {path: subscription.billableNodes, displayName: Billable nodes, x-descriptors: ["urn:alm:descriptor:text"]}
