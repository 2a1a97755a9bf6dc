// Package reports turns saved runs into what people and CI systems read: the report on the terminal, result.json,
// report.html, junit.xml, summary.md, a drill's evidence and the trend. It reads nothing but run directories.
//
// Judge or Load gives an Entry for each run, Merge gives their Result, and Save writes it.
// docs/reports.md and docs/result-json.md describe the formats.
//
// This package defines the results and assembles them. The verdicts come from checker and internal/judge,
// and each output is rendered by a package of its own under reports/internal.
package reports

import (
	"fmt"
	"strings"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/clients"
	"github.com/ackproof/ackproof/reports/internal/measure"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// Entry is one judged run, or one history file. A figure that could not be measured is nil.
type Entry struct {
	Name    string          `json:"name"`
	Verdict checker.Verdict `json:"verdict"`
	// Reasons are sentences on why the verdict is not a pass.
	Reasons []string `json:"reasons,omitempty"`
	// Why holds the same reasons in the same order, each with its stable code.
	Why []reason.Reason `json:"why,omitempty"`
	// Doubts is how many of the reasons would make the run inconclusive, had it not failed.
	Doubts int `json:"-"`
	// Dir is the run directory. It is empty for a history file and for a missing run.
	Dir string `json:"dir"`
	// Schedule is, in a search, the run's scenario file.
	Schedule string `json:"schedule,omitempty"`
	// Missing says that the run was planned and not found.
	Missing     bool   `json:"missing,omitempty"`
	Description string `json:"description,omitempty"`

	Kafka string `json:"kafka"`
	// UpgradedTo is the version that the cluster ran at the end, if it differs from the field Kafka.
	UpgradedTo string    `json:"upgraded_to,omitempty"`
	Runtime    string    `json:"runtime"`
	Seed       int64     `json:"seed"`
	Tool       string    `json:"ackproof,omitempty"`
	Started    time.Time `json:"started,omitzero"`
	Seconds    float64   `json:"seconds"`
	// Fingerprint is a digest of the run directory's scenario.yaml.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Effective holds the settings that decide durability.
	Effective   map[string]string `json:"effective"`
	LabSettings []string          `json:"lab_settings,omitempty"`
	// Clients holds each distinct description of an application's clients.
	Clients []Client `json:"clients,omitempty"`
	// Given has every key of the user's configuration files, and Changed has what differed at the end.
	// Secrets are masked in both.
	Given   []history.Setting `json:"given,omitempty"`
	Changed []history.Change  `json:"changed,omitempty"`
	Expect  []string          `json:"expect,omitempty"`
	Allow   []string          `json:"allow,omitempty"`
	// Known names the recorded defects of Kafka that wholly account for the anomalies.
	Known []string `json:"known,omitempty"`
	// KnownAllowed says that they would have failed the run, had it not been made with --allow-known.
	KnownAllowed bool `json:"known_allowed,omitempty"`

	// Drill and Checkpoints are set for a drill.
	Drill       *Drill       `json:"drill,omitempty"`
	Checkpoints []Checkpoint `json:"checkpoints,omitempty"`

	Writes checker.Writes `json:"writes"`
	// Anomalies counts each kind that was found.
	Anomalies       map[string]int64        `json:"anomalies"`
	Linearizability checker.Linearizability `json:"linearizability"`
	Cause           *checker.Cause          `json:"cause,omitempty"`
	Faults          []Fault                 `json:"faults"`
	Assertions      []history.Assertion     `json:"assertions,omitempty"`
	// Proofs are sentences that show that features such as TLS or compaction were at work.
	Proofs []string `json:"proofs,omitempty"`
	// Stories explain each anomaly, and then the longest outages.
	Stories []explain.Story `json:"stories,omitempty"`
	// NotChecked are the checks that the history could not support, and NotTested what the run did not try.
	NotChecked []string `json:"not_checked,omitempty"`
	NotTested  []string `json:"not_tested,omitempty"`

	// Outage is the longest time in which one partition acknowledged nothing, in seconds.
	Outage       *float64     `json:"outage_seconds,omitempty"`
	Latency      *Latency     `json:"latency,omitempty"`
	Cluster      *Cluster     `json:"cluster,omitempty"`
	Errors       []ErrorCount `json:"errors,omitempty"`
	Redeliveries int64        `json:"redeliveries,omitempty"`

	// Replay is the command that runs this again, as arguments. It is to be run in Dir.
	Replay   []string        `json:"replay,omitempty"`
	Cell     *history.Cell   `json:"cell,omitempty"`
	RepeatOf string          `json:"repeat_of,omitempty"`
	Cleanup  history.Cleanup `json:"cleanup,omitempty"`
	// ReusedCluster says that earlier runs had used the cluster. A failure then has a Rerun on a new one.
	ReusedCluster bool          `json:"reused_cluster,omitempty"`
	Rerun         history.Rerun `json:"rerun,omitempty"`

	plan    *history.Plan
	details view.Details
}

// Fault is one fault, with its proofs and how the cluster and the clients came through it.
type Fault struct {
	Kind      string   `json:"kind"`
	Step      string   `json:"step,omitempty"`
	Nodes     []string `json:"nodes"`
	Summary   string   `json:"summary"`
	Proven    bool     `json:"proven"`
	Proof     string   `json:"proof,omitempty"`
	Healed    bool     `json:"healed"`
	HealProof string   `json:"heal_proof,omitempty"`
	Start     float64  `json:"start_seconds"`
	// End is zero if the fault was never undone.
	End float64 `json:"end_seconds,omitempty"`
	Recovery
}

type (
	// Client holds the Software of one of an application's clients, and the settings that its requests showed.
	Client = clients.Client
	// Recovery holds a fault's Failover, ControllerSwitch, FullISR and Outage, in seconds.
	Recovery = measure.Recovery
	// Latency holds P50, P99, P999 and Max of the acknowledged writes, in milliseconds.
	Latency = measure.Latency
	// Cluster holds the elections, ISR changes, unhealthy times and leader balance of the workload's partitions.
	Cluster = measure.Cluster
	// ErrorCount holds how many Attempts and Writes met the error Code.
	ErrorCount = measure.ErrorCount
)

// SetCleanup records how the run's cluster was removed, which may be known only after later runs have used it.
func (e *Entry) SetCleanup(cleanup history.Cleanup) { e.Cleanup = cleanup }

// Headline is the verdict, the name and the gist of the run, on one line that is safe for a terminal.
func (e Entry) Headline() string {
	gist := text.Clip(e.view().Gist(), 200)
	return text.Plain(fmt.Sprintf("%s %s: %s", strings.ToUpper(string(e.Verdict)), e.Name, gist))
}

// Forget drops the details of a run whose directory is deleted. report.html then gives it only a row of a table.
func (e *Entry) Forget() {
	e.Dir, e.Replay = "", nil
	e.details = view.Details{Deleted: true, IgnoredTypes: e.details.IgnoredTypes}
	e.Stories = view.Filter(e.Stories, func(s explain.Story) bool { return s.Kind != explain.OutageKind })
}

func (e Entry) ran() bool { return e.Verdict != checker.Skipped && !e.Missing && !e.untouched() }

// untouched reports whether the run was a drill that changed nothing on its cluster.
func (e Entry) untouched() bool { return e.Drill != nil && e.Drill.Untouched }

func (e Entry) strictlySkipped() bool {
	return e.Verdict == checker.Skipped && e.plan != nil && e.plan.Strict
}

// onUsersCluster reports whether the run was a drill on a cluster that ackproof did not start.
func (e Entry) onUsersCluster() bool { return e.Drill != nil && e.Drill.Mode != history.OnLab }
