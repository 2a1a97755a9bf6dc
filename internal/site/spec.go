// Package site describes a drill across two clusters: its steps, and the settings of the lab's MirrorMaker.
// docs/site-drill.md is the runbook.
package site

import (
	"cmp"
	"time"
)

// These are the names of the two clusters, in histories and in MirrorMaker's settings.
const (
	Primary = "primary"
	Standby = "standby"
)

// Spec is the `site` section of a drill's file.
type Spec struct {
	Mirror Mirror
	// MoveAfter is how long the clients take to give up on a cluster that is lost.
	MoveAfter time.Duration
	Steps     []Step
}

// Kind says how a step takes the clients from one cluster to the other.
type Kind string

// docs/site-drill.md describes each kind.
const (
	Switchover    Kind = "switchover"
	SimulatedLoss Kind = "simulated-loss"
	MirrorKill    Kind = "mirror-kill"
	SuddenLoss    Kind = "sudden-loss"
	SlowLink      Kind = "slow-link"
	CutLink       Kind = "cut-link"
	Failback      Kind = "failback"
)

// LosesPrimary says whether every node of the primary stops answering.
func (k Kind) LosesPrimary() bool { return k == SuddenLoss || k == SlowLink || k == CutLink }

// Held says whether a fault on the mirror comes first, and lasts for the step's For.
func (k Kind) Held() bool { return k == MirrorKill || k == SlowLink || k == CutLink }

// ControlsMirror says whether the step acts on MirrorMaker or its link, which only a lab can do.
func (k Kind) ControlsMirror() bool { return k.Held() || k == Failback }

// Step is one move of the clients.
type Step struct {
	Kind Kind `yaml:"step" oneof:"switchover simulated-loss mirror-kill sudden-loss slow-link cut-link failback"`
	// Name is the Kind, unless the file gives another.
	Name string        `yaml:"name"`
	For  time.Duration `yaml:"for" range:"1s 24h"`
	// By is how long a slow link holds each packet.
	By     time.Duration `yaml:"by" range:"1ms 1m"`
	Budget Budget        `yaml:"budget"`
}

// Budget is the objectives of a step. A zero field is inherited.
type Budget struct {
	RecoveryPoint  time.Duration `yaml:"recovery-point" range:"1ms 24h"`
	RecoveryTime   time.Duration `yaml:"recovery-time" range:"1ms 24h"`
	ConsumerResume time.Duration `yaml:"consumer-resume" range:"1ms 24h"`
}

// DefaultBudget holds where neither a step nor its drill says otherwise.
// MirrorMaker's default timers let a translated offset be two minutes old.
func DefaultBudget() Budget {
	return Budget{RecoveryPoint: 10 * time.Second, RecoveryTime: 30 * time.Second, ConsumerResume: 3 * time.Minute}
}

// Or fills the zero fields from another budget.
func (b Budget) Or(other Budget) Budget {
	return Budget{
		RecoveryPoint:  cmp.Or(b.RecoveryPoint, other.RecoveryPoint),
		RecoveryTime:   cmp.Or(b.RecoveryTime, other.RecoveryTime),
		ConsumerResume: cmp.Or(b.ConsumerResume, other.ConsumerResume),
	}
}
