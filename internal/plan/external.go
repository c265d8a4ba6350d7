package plan

// ExternalTask is work outside the cluster that a plan needs, and that oc-infra cannot do.
type ExternalTask struct {
	When When `json:"when"`
	// Summary is a sentence that has all the facts of the other fields.
	Summary string `json:"summary"`
	// Type is "load-balancer". Action is "add" or "remove".
	Type   string `json:"type"`
	Action string `json:"action"`
	// Component names the router.
	Component string    `json:"component"`
	Backends  []Backend `json:"backends"`
	// NewMachines counts the further backends whose addresses are not known until their machines exist.
	NewMachines int `json:"newMachines"`
	// Ports is empty if the router is reached through the node ports of Service, which is NAMESPACE/NAME.
	Ports           []int32 `json:"ports"`
	HealthCheckPort int32   `json:"healthCheckPort,omitempty"`
	Service         string  `json:"service,omitempty"`
}

// When says whether an ExternalTask comes before the move or after it.
type When string

// The values of When.
const (
	Before When = "before"
	After  When = "after"
)

// Backend is a node to which a load balancer sends traffic. Its Address is "" if the Node has no internal IP address.
type Backend struct {
	Node    string `json:"node"`
	Address string `json:"address"`
}
