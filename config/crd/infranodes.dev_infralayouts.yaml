---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: infralayouts.infranodes.dev
spec:
  group: infranodes.dev
  names:
    kind: InfraLayout
    listKind: InfraLayoutList
    plural: infralayouts
    singular: infralayout
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.nodes
      name: Nodes
      type: integer
    - jsonPath: .status.pendingSteps
      name: Steps
      type: integer
    - jsonPath: .status.subscription.billableNodes
      name: Billable
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: InfraLayout says which nodes are infrastructure nodes and which
          components run on them.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: InfraLayoutSpec is the desired state. Every field is optional.
            properties:
              acceptedRisks:
                description: AcceptedRisks lists the risks that do not block a plan.
                  Each entry is RULE, or RULE:NAME to accept it for one object.
                items:
                  pattern: ^[^:]+(:.+)?$
                  type: string
                type: array
              approval:
                description: |-
                  Approval is Automatic, or Manual to run a plan only after "oc infra approve" has named its digest. The default is
                  Automatic.
                enum:
                - Automatic
                - Manual
                type: string
              components:
                additionalProperties:
                  description: Component says whether and where one component moves.
                  properties:
                    manage:
                      description: Manage, if false, stops oc-infra from changing
                        the component.
                      type: boolean
                    object:
                      description: Object defines a custom component. It can be any
                        object that has fields for a node selector and tolerations.
                      properties:
                        apiVersion:
                          description: APIVersion is the group and version, such as
                            example.com/v1.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - apiVersion
                      - kind
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: a Secret, Node or Pod cannot be a component
                        rule: self.apiVersion != 'v1' || self.kind != 'Secret' &&
                          self.kind != 'Node' && self.kind != 'Pod'
                    pool:
                      description: Pool names the pool to run on. The default is the
                        first Infra pool.
                      maxLength: 63
                      type: string
                    replicas:
                      anyOf:
                      - type: integer
                      - type: string
                      description: |-
                        Replicas applies only to routers. It is a number from 1 to 1000, or PerNode for one router on each node of the pool.
                        If it is not set, the IngressController keeps its own replicas.
                      maxLength: 32
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be a number from 1 to 1000 without quotes, or
                          PerNode
                        rule: 'type(self) == string ? self == ''PerNode'' : self >=
                          1 && self <= 1000'
                    selectorPath:
                      description: |-
                        SelectorPath is the field of the object that holds a node selector as a map, such as spec.nodeSelector. Omit it for
                        an agent that runs on every node.
                      type: string
                    tolerationsPath:
                      description: |-
                        TolerationsPath is the field of the object that holds a list of tolerations, such as spec.tolerations. It is required
                        if object is set.
                      type: string
                    volumes:
                      description: |-
                        Volumes applies only to monitoring. It says what to do with a Prometheus, Alertmanager or Thanos Ruler whose volumes
                        cannot be used on the pool, because they are local to other nodes or in another zone. Block, the default, blocks the
                        plan. Stay moves the rest of monitoring and leaves that workload where it is. Recreate deletes one replica's claim at a
                        time, so that the replica gets a new volume on the pool and loses its history.
                      enum:
                      - Block
                      - Stay
                      - Recreate
                      type: string
                    workloads:
                      description: |-
                        Workloads are the workloads whose pods get the object's node selector and tolerations. oc-infra checks that they can
                        be scheduled and waits for their rollout. The default is the object if it is a workload, and otherwise none.
                      items:
                        description: WorkloadReference names a Deployment, StatefulSet,
                          DaemonSet or CronJob.
                        properties:
                          kind:
                            description: Kind is the workload's kind.
                            enum:
                            - Deployment
                            - StatefulSet
                            - DaemonSet
                            - CronJob
                            type: string
                          name:
                            description: Name is the workload's name.
                            type: string
                          namespace:
                            description: Namespace is the workload's namespace. The
                              default is the namespace of the component's object.
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      type: array
                  type: object
                  x-kubernetes-validations:
                  - message: a component of your own needs both object and tolerationsPath
                    rule: 'has(self.object) ? has(self.tolerationsPath) : !has(self.selectorPath)
                      && !has(self.tolerationsPath) && !has(self.workloads)'
                description: |-
                  Components sets, by component name, whether a component is moved and to which pool. A component that is not
                  listed moves only if it does so by default, as the router, the registry and monitoring do. An empty entry moves it.
                maxProperties: 256
                type: object
                x-kubernetes-validations:
                - message: volumes applies only to monitoring
                  rule: self.all(c, !has(self[c].volumes) || c == 'monitoring' ||
                    c.startsWith('monitoring/'))
                - message: replicas applies only to routers
                  rule: self.all(c, !has(self[c].replicas) || c == 'router' || c.startsWith('router/'))
              deletionPolicy:
                default: Retain
                description: |-
                  DeletionPolicy is Retain, to leave the cluster as it is when the layout is deleted, or Revert, to undo every change
                  and remove the machines that were created. Revert takes effect only if the mode is Enforce.
                enum:
                - Retain
                - Revert
                type: string
              exemptWorkloads:
                description: ExemptWorkloads are workloads that you have decided are
                  not applications. They may stay on infra nodes.
                items:
                  description: ExemptWorkload declares that a workload supports the
                    cluster and is not an application.
                  properties:
                    name:
                      description: Name is the name of a Deployment, DaemonSet or
                        other owner of pods. Empty means the whole namespace.
                      type: string
                    namespace:
                      description: Namespace is the workload's namespace.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    reason:
                      description: Reason explains the exemption. It is shown in the
                        reports that the exemption affects.
                      type: string
                  required:
                  - namespace
                  type: object
                type: array
              guard:
                default: None
                description: |-
                  Guard says whether an admission policy warns about or denies applications that tolerate a pool's taints or name one
                  of its nodes. It needs OpenShift 4.17 or later. The policy is installed, changed or removed only if the mode is
                  Enforce.
                enum:
                - None
                - Warn
                - Deny
                type: string
              isolation:
                default: Taint
                description: Isolation is how applications are kept off the pools.
                  The default is Taint.
                enum:
                - Taint
                - NodeSelector
                - None
                type: string
              machineRemoval:
                description: |-
                  MachineRemoval says whether a plan may delete Machines. With RequireAcceptance, each deletion needs the risk
                  machines-removed in acceptedRisks. The default is Allow.
                enum:
                - Allow
                - RequireAcceptance
                type: string
              mode:
                default: Observe
                description: Mode is Observe, to update only the status, or Enforce,
                  to change the cluster until it matches the layout.
                enum:
                - Observe
                - Enforce
                type: string
              paused:
                description: Paused stops the operator from writing anything but this
                  resource's status.
                type: boolean
              pools:
                description: |-
                  Pools are the groups of infrastructure nodes. If there are no pools, oc-infra uses the existing infra nodes, or
                  creates three machines if the cluster has no infra nodes.
                items:
                  description: Pool is a group of nodes with the same purpose, labels
                    and taints. Set at most one of machines, machineSets and nodes.
                  properties:
                    labels:
                      additionalProperties:
                        type: string
                      description: Labels are added to the nodes, in addition to the
                        role labels.
                      type: object
                    machineConfigPool:
                      description: |-
                        MachineConfigPool puts the nodes in the MachineConfigPool "infra", unless they are in a custom MachineConfigPool
                        already.
                      type: boolean
                    machineSets:
                      description: MachineSets adopts these existing MachineSets and
                        their nodes.
                      items:
                        type: string
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                    machines:
                      description: Machines creates the nodes, by cloning worker MachineSets.
                      properties:
                        autoscale:
                          description: Autoscale lets the cluster autoscaler choose
                            the number of Machines. It cannot be used with replicas,
                            or in a Storage pool.
                          properties:
                            max:
                              description: Max is the largest number of Machines.
                              format: int32
                              maximum: 1000
                              minimum: 1
                              type: integer
                            min:
                              description: Min is the number of Machines that the
                                pool starts with and always has. The components must
                                fit on them.
                              format: int32
                              maximum: 1000
                              minimum: 1
                              type: integer
                          required:
                          - max
                          - min
                          type: object
                          x-kubernetes-validations:
                          - fieldPath: .min
                            message: must not be above max
                            rule: self.min <= self.max
                        cpus:
                          description: CPUs is the number of virtual CPUs, on vSphere,
                            Nutanix and oVirt, or of processors on PowerVS.
                          format: int32
                          maximum: 1024
                          minimum: 0
                          type: integer
                        disk:
                          allOf:
                          - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          - pattern: ^[0-9.]+([kMGT]|[KMGT]i)?$
                          anyOf:
                          - type: integer
                          - type: string
                          description: Disk is the size of the root disk, such as
                            200Gi.
                          maxLength: 32
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: a number without a unit is bytes; write an amount
                              such as 32Gi
                            rule: type(self) == string || self >= 1073741824
                        from:
                          description: From names the MachineSets to clone. The default
                            is one worker MachineSet with running Machines from each
                            zone.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: set
                        healthCheck:
                          description: HealthCheck adds a MachineHealthCheck that
                            replaces the pool's failed machines, one at a time.
                          type: boolean
                        instanceType:
                          description: 'InstanceType is the platform''s name for the
                            size: instance type, VM size, machine type, flavor or
                            profile.'
                          type: string
                        memory:
                          allOf:
                          - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          - pattern: ^[0-9.]+([kMGT]|[KMGT]i)?$
                          anyOf:
                          - type: integer
                          - type: string
                          description: Memory is the amount of memory, such as 32Gi,
                            on vSphere, Nutanix, oVirt and PowerVS.
                          maxLength: 32
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: a number without a unit is bytes; write an amount
                              such as 32Gi
                            rule: type(self) == string || self >= 1073741824
                        replicas:
                          description: Replicas is the total number of Machines in
                            all zones. The default is 3.
                          format: int32
                          maximum: 1000
                          minimum: 1
                          type: integer
                        zones:
                          description: Zones limits the machines to these zones.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: set
                      type: object
                      x-kubernetes-validations:
                      - message: a platform takes either instanceType, or cpus and
                          memory
                        rule: '!has(self.instanceType) || !has(self.cpus) && !has(self.memory)'
                      - fieldPath: .autoscale
                        message: give either replicas or autoscale
                        rule: '!has(self.autoscale) || !has(self.replicas)'
                    name:
                      default: infra
                      description: Name is a DNS label. It is part of the names of
                        the pool's MachineSets. The default is "infra".
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    nodes:
                      description: Nodes adopts existing nodes.
                      properties:
                        names:
                          description: Names lists the nodes.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: set
                        selector:
                          description: |-
                            Selector matches the nodes by label. It never selects control-plane nodes, and in an Infra pool it never selects
                            storage nodes.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-validations:
                          - message: an empty selector would take every worker
                            rule: has(self.matchLabels) && size(self.matchLabels)
                              > 0 || has(self.matchExpressions) && size(self.matchExpressions)
                              > 0
                      type: object
                      x-kubernetes-validations:
                      - message: give either names or a selector
                        rule: (has(self.names) && size(self.names) > 0) != has(self.selector)
                    purpose:
                      default: Infra
                      description: Purpose is what the nodes are for. The default
                        is Infra.
                      enum:
                      - Infra
                      - Storage
                      type: string
                    taints:
                      description: Taints keep applications off the nodes. The default
                        is node-role.kubernetes.io/infra=reserved:NoSchedule.
                      items:
                        description: |-
                          The node this Taint is attached to has the "effect" on
                          any pod that does not tolerate the Taint.
                        properties:
                          effect:
                            description: |-
                              Required. The effect of the taint on pods
                              that do not tolerate the taint.
                              Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                            type: string
                          key:
                            description: Required. The taint key to be applied to
                              a node.
                            type: string
                          timeAdded:
                            description: TimeAdded represents the time at which the
                              taint was added.
                            format: date-time
                            type: string
                          value:
                            description: The taint value corresponding to the taint
                              key.
                            type: string
                        required:
                        - effect
                        - key
                        type: object
                      maxItems: 32
                      type: array
                      x-kubernetes-list-map-keys:
                      - key
                      - effect
                      x-kubernetes-list-type: map
                      x-kubernetes-validations:
                      - message: an effect must be NoSchedule, NoExecute or PreferNoSchedule
                        rule: self.all(t, t.effect == 'NoSchedule' || t.effect ==
                          'NoExecute' || t.effect == 'PreferNoSchedule')
                      - message: timeAdded and the taints under node.kubernetes.io/
                          are the cluster's to set
                        rule: self.all(t, !has(t.timeAdded) && !t.key.startsWith('node.kubernetes.io/'))
                    workerRole:
                      default: Keep
                      description: WorkerRole says whether the nodes keep the worker
                        role. The default is Keep.
                      enum:
                      - Keep
                      - Remove
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: give at most one of machines, machineSets and nodes
                    rule: '[has(self.machines), has(self.machineSets), has(self.nodes)].filter(given,
                      given).size() <= 1'
                  - message: storage nodes keep the worker role
                    rule: self.purpose != 'Storage' || self.workerRole == 'Keep'
                  - message: a health check would delete machines that hold storage
                    rule: self.purpose != 'Storage' || !has(self.machines) || !has(self.machines.healthCheck)
                      || !self.machines.healthCheck
                  - fieldPath: .machines.autoscale
                    message: an autoscaler would delete machines that hold storage
                    rule: self.purpose != 'Storage' || !has(self.machines) || !has(self.machines.autoscale)
                  - message: a Storage pool may not have the infra taint, nor an Infra
                      pool the storage taint
                    rule: '!has(self.taints) || self.taints.all(t, self.purpose ==
                      ''Storage'' ? t.key != ''node-role.kubernetes.io/infra'' : t.key
                      != ''node.ocs.openshift.io/storage'')'
                maxItems: 64
                type: array
                x-kubernetes-validations:
                - message: each pool needs a name of its own
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
              windows:
                description: |-
                  Windows are the times at which the operator may start to move a pod or remove a machine. If there are no windows, it may
                  start at any time.
                items:
                  description: Window is a recurring maintenance window.
                  properties:
                    duration:
                      description: Duration is how long the window stays open, such
                        as 4h or 90m.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be at least 1m
                        rule: duration(self) >= duration('1m')
                    schedule:
                      description: 'Schedule says when the window opens, in cron syntax:
                        "0 22 * * 6" is every Saturday at 22:00.'
                      maxLength: 256
                      type: string
                    timeZone:
                      description: TimeZone is the name of the schedule's time zone,
                        such as Europe/Berlin. The default is UTC.
                      maxLength: 64
                      type: string
                  required:
                  - duration
                  - schedule
                  type: object
                maxItems: 32
                type: array
            type: object
            x-kubernetes-validations:
            - message: pools may have taints only if isolation is Taint
              rule: self.isolation == 'Taint' || !has(self.pools) || self.pools.all(p,
                !has(p.taints) || size(p.taints) == 0)
            - message: a component's pool must name one of the layout's Infra pools
              rule: '!has(self.components) || self.components.all(c, !has(self.components[c].pool)
                || (has(self.pools) && size(self.pools) > 0 ? self.pools.exists(p,
                p.name == self.components[c].pool && p.purpose == ''Infra'') : self.components[c].pool
                == ''infra''))'
          status:
            description: InfraLayoutStatus is the state that the operator last observed.
            properties:
              components:
                description: Components are the installed components, whether or not
                  the layout moves them.
                items:
                  description: ComponentStatus describes one instance of a component,
                    such as one router shard.
                  properties:
                    name:
                      description: Name is the instance's name.
                      type: string
                    onInfra:
                      description: OnInfra is how many of the pods that are counted
                        in pods run on infra nodes.
                      format: int32
                      type: integer
                    pinned:
                      description: |-
                        Pinned says which nodes the component's configuration selects. It is infra; partly, if only some of its node
                        selectors are for infra nodes; elsewhere, for other nodes; none, if it has no node selector; every-node, for a node agent;
                        or unknown.
                      type: string
                    pods:
                      description: Pods is the number of the component's pods that
                        are neither finished nor terminating.
                      format: int32
                      type: integer
                    pool:
                      description: |-
                        Pool is the pool that the layout assigns the component to. It is empty for an agent, which runs on every node, and
                        for a component that oc-infra does not manage.
                      type: string
                    unknown:
                      description: Unknown, if set, says why the other fields may
                        be wrong or incomplete.
                      type: string
                  required:
                  - name
                  - onInfra
                  - pinned
                  - pods
                  type: object
                type: array
              conditions:
                description: Conditions are Ready, Progressing, Blocked and, if there
                  is a guard, Guarded.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              findings:
                description: |-
                  Findings lists the findings that block the plan, followed by the audit findings, most severe first. It has at most
                  50 entries.
                items:
                  description: Finding is a problem in the cluster, or a risk of applying
                    the layout.
                  properties:
                    blocks:
                      description: Blocks is true if this finding stops the operator
                        from enforcing the layout.
                      type: boolean
                    fix:
                      description: Fix says how to fix the problem.
                      type: string
                    message:
                      description: Message says what is wrong.
                      type: string
                    object:
                      description: Object is the object that has the problem, as "Kind
                        namespace/name".
                      type: string
                    rule:
                      description: Rule is the name of the rule. Run "oc infra explain
                        RULE" for a description.
                      type: string
                    severity:
                      description: Severity is error, warning or info.
                      type: string
                  required:
                  - message
                  - object
                  - rule
                  - severity
                  type: object
                type: array
              nextWindow:
                description: NextWindow is when the next of spec.windows opens. It
                  is absent while a window is open.
                format: date-time
                type: string
              nodes:
                description: Nodes counts the nodes of all pools.
                format: int32
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status is about.
                format: int64
                type: integer
              observedRetry:
                description: ObservedRetry is the last value of the annotation infranodes.dev/retry
                  that the operator acted on.
                type: string
              pendingSteps:
                description: PendingSteps is the number of writes that are needed
                  to make the cluster match the layout.
                format: int32
                type: integer
              plan:
                description: |-
                  Plan is the plan that waits for approval, or that has been approved and is not finished. It is set only if
                  spec.approval is Manual.
                properties:
                  approved:
                    description: Approved is true once the operator has accepted the
                      approval of this plan.
                    type: boolean
                  content:
                    description: Content is the plan in the format of "oc infra plan
                      --out". It lists every write, field by field.
                    type: string
                  digest:
                    description: Digest identifies the plan. Pass it to "oc infra
                      approve".
                    type: string
                required:
                - content
                - digest
                type: object
              pools:
                description: Pools has the current state of each pool in the layout.
                items:
                  description: PoolStatus describes a pool.
                  properties:
                    name:
                      description: Name is the pool's name.
                      type: string
                    nodes:
                      description: Nodes is the number of nodes in the pool that exist.
                      format: int32
                      type: integer
                    purpose:
                      description: Purpose is what the pool's nodes are for.
                      enum:
                      - Infra
                      - Storage
                      type: string
                    readyNodes:
                      description: ReadyNodes is the number of nodes in the pool that
                        are Ready.
                      format: int32
                      type: integer
                    wantedNodes:
                      description: WantedNodes is the number of nodes in the pool,
                        including those that have not been created yet.
                      format: int32
                      type: integer
                    zones:
                      description: Zones are the zones that the pool spans.
                      items:
                        type: string
                      type: array
                  required:
                  - name
                  - nodes
                  - purpose
                  - readyNodes
                  - wantedNodes
                  type: object
                type: array
              steps:
                description: Steps are the first 50 pending writes.
                items:
                  description: Step is one write to the cluster.
                  properties:
                    action:
                      description: Action is create, patch, evict or delete.
                      type: string
                    object:
                      description: Object is the object that is written, as "Kind
                        namespace/name".
                      type: string
                    stage:
                      description: Stage is the stage of the plan that the step belongs
                        to.
                      type: string
                    summary:
                      description: Summary says what the write does.
                      type: string
                  required:
                  - action
                  - object
                  - stage
                  - summary
                  type: object
                type: array
              subscription:
                description: Subscription estimates the subscriptions that the cluster
                  needs.
                properties:
                  billableNodes:
                    description: BillableNodes is the number of nodes that need a
                      subscription.
                    format: int32
                    type: integer
                  corePairs:
                    description: CorePairs is the number of core-pair subscriptions
                      that the billable nodes need.
                    format: int32
                    type: integer
                  unknownNodes:
                    description: UnknownNodes is the number of nodes with a workload
                      that an administrator must classify as exempt or not.
                    format: int32
                    type: integer
                type: object
              unchecked:
                description: Unchecked lists the rules that could not be checked in
                  full.
                items:
                  description: Unchecked is a rule that needs objects which the operator
                    could not read.
                  properties:
                    reason:
                      description: Reason says what could not be read.
                      type: string
                    rule:
                      description: Rule is the rule's name.
                      type: string
                  required:
                  - reason
                  - rule
                  type: object
                type: array
            type: object
        required:
        - metadata
        type: object
        x-kubernetes-validations:
        - message: a cluster has one InfraLayout, which must be named cluster
          rule: self.metadata.name == 'cluster'
    served: true
    storage: true
    subresources:
      status: {}
