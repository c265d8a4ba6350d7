apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted]
rules:
# For the lab's own controllers, record only the requests that evict or delete a pod.
- level: Metadata
  userGroups: [lab:internal]
  verbs: [create, delete, deletecollection]
  resources: [{group: "", resources: [pods/eviction]}]
- level: Metadata
  userGroups: [lab:internal]
  verbs: [delete, deletecollection]
  resources: [{group: "", resources: [pods]}]
- level: None
  userGroups: [lab:internal]
- level: None
  users: [system:apiserver]
- level: None
  nonResourceURLs: ["*"]
- level: Request
