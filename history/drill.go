package history

import "time"

// Drill is what a run with recovery-time budgets adds to Run.
type Drill struct {
	Mode      DrillMode   `json:"mode"`
	Operator  string      `json:"operator,omitempty"`
	Ticket    string      `json:"ticket,omitempty"`
	ClusterID string      `json:"cluster_id,omitempty"`
	Steps     []DrillStep `json:"steps"`
	// Standby is set for a site drill, whose ClusterID is the primary's.
	Standby *Standby `json:"standby,omitempty"`
	// ObserveEvery is how often the observer looked, and so the resolution of a controller switch.
	ObserveEvery time.Duration `json:"observe_every"`
	// Refused lists why a safety check ended the drill. If that was before its first step, Run.Skipped is set too.
	Refused []string `json:"refused,omitempty"`
	// CleanupProof is what was seen after the drill. If Run.Cleanup is unverified, it says what to undo by hand.
	CleanupProof []string `json:"cleanup_proof,omitempty"`
}

// DrillMode is what a drill ran on, and who caused its faults.
type DrillMode string

const (
	// OnLab is a drill on a cluster that ackproof started.
	OnLab DrillMode = "lab"
	// OnExisting is a drill on an attached cluster, through an agent on each host.
	OnExisting DrillMode = "existing"
	// ByHand is a drill on an attached cluster whose operator caused the faults.
	ByHand DrillMode = "manual"
)

// DrillStep is one fault step of a drill. If it ran, a Fault has its name as Step.
type DrillStep struct {
	Name string        `json:"name"`
	Kind string        `json:"kind"`
	Hold time.Duration `json:"hold,omitempty"`
	// Unavailable and ControllerSwitch are its budgets.
	Unavailable      time.Duration `json:"unavailable_budget"`
	ControllerSwitch time.Duration `json:"controller_switch_budget"`
	// ConsumerRecovery is its budget for the consumers. It is zero if the drill has none, or did not time them.
	ConsumerRecovery time.Duration `json:"consumer_recovery_budget,omitempty"`
	// AtController says that the step aims at the active controller.
	AtController bool `json:"at_controller,omitempty"`
	// Failover is set for each step of a site drill, in place of the budgets above.
	Failover *Failover `json:"failover,omitempty"`
	// Skipped is why it was left out on purpose. A step with neither this nor a fault was never reached.
	Skipped string `json:"skipped,omitempty"`
}
