# Objects to lay over the sample cluster. The test puts a canary in place of each word in angle brackets.
apiVersion: imageregistry.operator.openshift.io/v1
kind: Config
metadata:
  name: cluster
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"spec": {"httpSecret": "<lastApplied>"}}'
    example.com/note: <annotation>
spec:
  managementState: Managed
  replicas: 2
  httpSecret: <registry>
  proxy: {https: "http://svc:<registry>@proxy.example.com:3128"}
  storage:
    s3: {bucket: images, region: us-east-1, regionEndpoint: "https://s3.example.com/<registry>"}
  unsupportedConfigOverrides: {anything: <registry>}
status:
  conditions:
  - {type: StorageExists, status: "False", message: 'Get "https://s3.example.com/?X-Amz-Signature=<condition>": EOF'}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: user-workload-monitoring-config
  namespace: openshift-user-workload-monitoring
  annotations:
    infranodes.dev/undo: >-
      {"version":1,"fields":[{"path":["data","config.yaml"],"inner":["retired"],"owner":"monitoring/user-workload",
      "original":{"admin":"<undo>"},"source":"admin: <undo> # <undo>\n"}]}
data: {config.yaml: "prometheus: {retention: 24h}\n", config.yaml.old: "anything: <otherKey>\n"}
binaryData: {a: YQ==}
---
apiVersion: observability.openshift.io/v1
kind: ClusterLogForwarder
metadata: {name: instance, namespace: openshift-logging}
spec:
  collector: {anything: <forwarder>}
  outputs:
  - {name: siem, type: http, http: {url: "https://logs.example.com/<forwarder>", headers: {X-Scope: <forwarder>}}}
---
apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata: {name: team, namespace: shop}
spec:
  kustomizeBuildOptions: <argo>
  oidcConfig: "{name: sso, clientSecret: <argo>}"
  repositoryCredentials: "- url: https://<argo>@git.example.com"
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: gitops, namespace: openshift-operators}
spec:
  name: openshift-gitops-operator
  config:
    env: [{name: ANYTHING, value: <subscription>}]
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: own, namespace: shop}
spec:
  serial: <own>
  tokenService: {licence: <own>, options: [<own>], tolerates: [{key: disk, operator: Exists}], zone: <own>}
status: {serial: <own>}
---
apiVersion: v1
kind: Pod
metadata:
  name: job
  namespace: shop
  annotations: {example.com/note: <annotation>, hypershift.openshift.io/anything: <annotation>}
spec:
  nodeName: ip-10-0-12-22.ec2.internal
  containers:
  - name: job
    image: registry.example.com/job
    command: [<pod>]
    args: [--key, <pod>]
    env: [{name: A, value: <pod>}]
    livenessProbe: {httpGet: {port: 80, httpHeaders: [{name: X, value: <pod>}]}}
  volumes:
  - {name: a, csi: {driver: example.com, volumeAttributes: {a: <pod>}}}
status:
  phase: Pending
  message: "cannot log in with password=<condition>"
  containerStatuses:
  - name: job
    state: {waiting: {reason: ErrImagePull, message: "proxyconnect http://me:<condition>@proxy.example.com"}}
    lastState: {terminated: {message: <pod>}}
---
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-debug-abcde
  annotations: {oc.openshift.io/command: oc debug <annotation>}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: gluster}
provisioner: kubernetes.io/glusterfs
parameters: {restuserkey: <storage>}
mountOptions: [<storage>]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: share}
spec:
  mountOptions: [pass=<storage>]
  csi: {driver: smb.csi.k8s.io, volumeHandle: share, volumeAttributes: {a: <storage>}}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata: {name: monitoring}
status:
  extension: {anything: <condition>}
  conditions:
  - {type: Available, status: "True"}
  - {type: Degraded, status: "True", message: 'parse "http://svc:<condition>@proxy": invalid port; Authorization: Bearer <condition>'}
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: shop}
stringData: {a: <secret>}
