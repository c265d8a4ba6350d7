# Every product of the catalog, as installed and not yet placed.
apiVersion: v1
kind: Namespace
metadata: {name: quay}
---
apiVersion: logging.openshift.io/v1
kind: ClusterLogging
metadata: {namespace: openshift-logging, name: instance}
spec: {collection: {type: vector}, logStore: {type: elasticsearch, elasticsearch: {nodeCount: 1}}, visualization: {type: kibana, kibana: {replicas: 1}}}
---
apiVersion: observability.openshift.io/v1
kind: ClusterLogForwarder
metadata: {namespace: openshift-logging, name: audit}
spec: {serviceAccount: {name: collector}}
---
apiVersion: logging.openshift.io/v1alpha1
kind: LogFileMetricExporter
metadata: {namespace: openshift-logging, name: instance}
spec: {}
---
apiVersion: loki.grafana.com/v1
kind: LokiStack
metadata: {namespace: openshift-logging, name: logging-loki}
spec: {size: 1x.small, template: {ingester: {replicas: 3}}}
---
apiVersion: observability.openshift.io/v1alpha1
kind: UIPlugin
metadata: {name: logging}
spec: {type: Logging}
---
apiVersion: ocs.openshift.io/v1
kind: StorageCluster
metadata: {namespace: openshift-storage, name: ocs-storagecluster}
spec: {}
---
apiVersion: csi.ceph.io/v1
kind: Driver
metadata: {namespace: openshift-storage, name: openshift-storage.rbd.csi.ceph.com}
spec: {}
---
apiVersion: local.storage.openshift.io/v1
kind: LocalVolume
metadata: {namespace: openshift-local-storage, name: disks}
spec: {storageClassDevices: [{storageClassName: local, devicePaths: [/dev/sdb]}]}
---
apiVersion: local.storage.openshift.io/v1alpha1
kind: LocalVolumeSet
metadata: {namespace: openshift-local-storage, name: fast}
spec: {storageClassName: fast, nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: cluster.ocs.openshift.io/openshift-storage, operator: Exists}]}]}}
---
apiVersion: local.storage.openshift.io/v1alpha1
kind: LocalVolumeDiscovery
metadata: {namespace: openshift-local-storage, name: auto-discover-devices}
spec: {}
---
apiVersion: pipelines.openshift.io/v1alpha1
kind: GitopsService
metadata: {name: cluster}
spec: {}
---
apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata: {namespace: openshift-gitops, name: openshift-gitops}
spec: {}
---
apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata: {namespace: team, name: argocd}
spec: {}
---
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata: {namespace: team, name: rollouts}
spec: {}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {namespace: openshift-gitops-operator, name: gitops}
spec: {name: openshift-gitops-operator, source: redhat-operators, sourceNamespace: openshift-marketplace}
status: {installedCSV: openshift-gitops-operator.v1.18.0}
---
apiVersion: operator.tekton.dev/v1alpha1
kind: TektonConfig
metadata: {name: config}
spec: {targetNamespace: openshift-pipelines}
---
apiVersion: operator.open-cluster-management.io/v1
kind: MultiClusterHub
metadata: {namespace: open-cluster-management, name: multiclusterhub}
spec: {}
---
apiVersion: multicluster.openshift.io/v1
kind: MultiClusterEngine
metadata: {name: multiclusterengine}
spec: {}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {namespace: open-cluster-management, name: acm}
spec: {name: advanced-cluster-management, source: redhat-operators, sourceNamespace: openshift-marketplace}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {namespace: multicluster-engine, name: mce}
spec: {name: multicluster-engine, source: redhat-operators, sourceNamespace: openshift-marketplace}
---
apiVersion: platform.stackrox.io/v1alpha1
kind: Central
metadata: {namespace: stackrox, name: stackrox-central-services}
spec: {}
---
apiVersion: platform.stackrox.io/v1alpha1
kind: SecuredCluster
metadata: {namespace: stackrox, name: stackrox-secured-cluster-services}
spec: {}
---
apiVersion: quay.redhat.com/v1
kind: QuayRegistry
metadata: {namespace: quay, name: main}
spec: {}
---
apiVersion: maistra.io/v2
kind: ServiceMeshControlPlane
metadata: {namespace: istio-system, name: basic}
spec: {gateways: {ingress: {runtime: {pod: {nodeSelector: {kubernetes.io/os: linux}}}}}}
---
apiVersion: sailoperator.io/v1
kind: Istio
metadata: {name: default}
spec: {namespace: mesh}
---
apiVersion: flows.netobserv.io/v1beta2
kind: FlowCollector
metadata: {name: cluster}
spec: {deploymentModel: Direct}
---
apiVersion: monitoring.rhobs/v1alpha1
kind: MonitoringStack
metadata: {namespace: team, name: metrics}
spec: {}
---
apiVersion: oadp.openshift.io/v1alpha1
kind: DataProtectionApplication
metadata: {namespace: openshift-adp, name: backup}
spec: {configuration: {nodeAgent: {enable: true}, velero: {}}}
---
apiVersion: operator.openshift.io/v1alpha1
kind: CertManager
metadata: {name: cluster}
spec: {}
---
apiVersion: keda.sh/v1alpha1
kind: KedaController
metadata: {namespace: openshift-keda, name: keda}
spec: {}
---
apiVersion: autoscaling.openshift.io/v1
kind: VerticalPodAutoscalerController
metadata: {namespace: openshift-vertical-pod-autoscaler, name: default}
spec: {}
---
apiVersion: operator.autoscaling.openshift.io/v1
kind: ClusterResourceOverride
metadata: {name: cluster}
spec: {}
---
apiVersion: observability.open-cluster-management.io/v1beta2
kind: MultiClusterObservability
metadata: {name: observability}
spec: {}
---
apiVersion: tempo.grafana.com/v1alpha1
kind: TempoStack
metadata: {namespace: tracing, name: main}
spec: {template: {gateway: {enabled: true}}}
---
apiVersion: tempo.grafana.com/v1alpha1
kind: TempoMonolithic
metadata: {namespace: tracing, name: small}
spec: {}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {namespace: tracing, name: gateway}
spec: {mode: statefulset, targetAllocator: {enabled: true}}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {namespace: tracing, name: node}
spec: {mode: daemonset}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {namespace: tracing, name: injected}
spec: {mode: sidecar}
---
apiVersion: kiali.io/v1alpha1
kind: Kiali
metadata: {namespace: istio-system, name: kiali}
spec: {deployment: {namespace: console, instance_name: mesh-console}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {namespace: clusters, name: tenant}
spec: {}
status: {version: {desired: {version: 4.19.3}}}
---
apiVersion: lvm.topolvm.io/v1alpha1
kind: LVMCluster
metadata: {namespace: openshift-lvm-storage, name: lvms}
spec: {storage: {deviceClasses: [{name: vg1}]}}
---
apiVersion: metallb.io/v1beta1
kind: MetalLB
metadata: {namespace: metallb-system, name: metallb}
spec: {}
---
apiVersion: fileintegrity.openshift.io/v1alpha1
kind: FileIntegrity
metadata: {namespace: openshift-file-integrity, name: all}
spec: {}
