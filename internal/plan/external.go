package plan

// ExternalTask is work outside the cluster that a plan needs, and that oc-infra cannot do.
type ExternalTask struct {
	When When `json:"when"`
	// Summary describes the whole task in one sentence, for display.
	Summary string `json:"summary"`
	// Type is always "load-balancer".
	Type string `json:"type"`
	// Action is "add" or "remove".
	Action string `json:"action"`
	// Component names the router.
	Component string    `json:"component"`
	Backends  []Backend `json:"backends"`
	// NewMachines counts the backends that are missing from Backends, because their Machines do not exist yet.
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
