package checker

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/workloadkind"
)

// Cause says who is to blame for an anomaly. It is inferred from the run's settings, faults and cluster states.
type Cause struct {
	Class CauseClass `json:"class"`
	// Text is the class in words, then the reason.
	Text string `json:"text"`
	// Setting and Safe are what to change and the value that protects, if there is such a setting.
	Setting string `json:"setting,omitempty"`
	Safe    string `json:"safe,omitempty"`
	// Advice is the change in the words of an application's own client, if Setting and Safe alone do not say it.
	Advice string `json:"advice,omitempty"`
}

// Fix says what to change, as in "acks=all". It is empty if nothing would help.
func (c Cause) Fix() string {
	switch {
	case c.Advice != "":
		return c.Advice
	case c.Setting == "":
		return ""
	case strings.Contains(c.Setting, " "):
		// This is a practice, such as "replica placement", and not a key.
		return c.Safe + " " + c.Setting
	}
	return c.Setting + "=" + c.Safe
}

// CauseClass is the kind of a Cause.
type CauseClass string

// A cause is SettingsUnknown if no one set of known settings holds for the whole history, as with a history file.
const (
	BrokenPromise   CauseClass = "broken-promise"
	SettingsAllow   CauseClass = "settings-allow"
	BeyondPromise   CauseClass = "beyond-promise"
	SettingsUnknown CauseClass = "settings-unknown"
)

// ByApplication is the class of what the user's own application or its client library did.
const ByApplication CauseClass = "application"

var mostSevereFirst = []CauseClass{BrokenPromise, BeyondPromise, ByApplication, SettingsAllow, SettingsUnknown}

func (c Cause) moreSevereThan(other Cause) bool {
	if other.Class == "" {
		return true
	}
	return slices.Index(mostSevereFirst, c.Class) < slices.Index(mostSevereFirst, other.Class)
}

func allowedBy(setting, safe, why string) *Cause {
	return &Cause{Class: SettingsAllow, Setting: setting, Safe: safe, Text: "These settings allow this: " + why + "."}
}

func beyond(why string) *Cause {
	return &Cause{Class: BeyondPromise, Text: "The faults went beyond what Kafka promises to survive: " + why + "."}
}

// assignCauses gives each anomaly the most severe cause among its partitions.
func (x *index) assignCauses(anomalies []Anomaly) {
	if len(anomalies) == 0 {
		return
	}
	cluster := newCluster(x.history)
	cluster.unknownBecause = x.whySettingsAreUnknown()
	for i := range anomalies {
		a := &anomalies[i]
		for _, e := range a.Evidence {
			for _, client := range x.actorsOf(e) {
				e.actor = client
				cause := cmp.Or(x.mirrorCause(a.Kind, e), new(cluster.cause(a.Kind, e)))
				if cause.moreSevereThan(a.Cause) {
					a.Cause = *cause
				}
			}
		}
		if a.Kind == Unprocessed {
			a.Cause = *cmp.Or(cluster.lostOutput(*a, anomalies), &a.Cause)
		}
	}
}

// actorsOf returns at least one actor, also for evidence that names no write.
func (x *index) actorsOf(e Evidence) []actor {
	switch {
	case len(e.actors) > 0:
		return e.actors
	case x.application() == nil:
		return []actor{workloadActor(x.history.Workload)}
	case e.Group != "":
		return []actor{x.memberOf(e.Group)}
	}
	return []actor{x.leastSafeProducer()}
}

// whySettingsAreUnknown returns "" if the run's one set of settings holds for the whole history.
func (x *index) whySettingsAreUnknown() string {
	switch {
	case x.history.Run == nil:
		return "A history file does not show all the settings"
	case x.severalClusters():
		return "The settings of several clusters and their mirror are not examined"
	case x.application() == nil && !x.clientsMatchWorkload():
		return "Some clients have other settings than the workload"
	}
	return ""
}

// mostSevereCause chooses among the anomalies that fail the run, or among all if none does.
func mostSevereCause(anomalies []Anomaly) *Cause {
	if len(anomalies) == 0 {
		return nil
	}
	anyFails := slices.ContainsFunc(anomalies, func(a Anomaly) bool { return !a.Allowed })
	var worst Cause
	for _, a := range anomalies {
		if anyFails && a.Allowed {
			continue
		}
		if a.Cause.moreSevereThan(worst) {
			worst = a.Cause
		}
	}
	return &worst
}

// An explanation returns nil unless it can account for the evidence.
type explanation func(*cluster, Evidence) *Cause

// explanations lists, for each kind, only what can produce it, the likeliest first.
// Nothing explains a phantom or a corrupt record.
var explanations = map[string][]explanation{
	LostWrite:          {(*cluster).unreplicatedLoss, (*cluster).lateEndTxn},
	StaleKey:           {(*cluster).missedTombstone, (*cluster).unreplicatedLoss, (*cluster).lateEndTxn},
	OffsetConflict:     {(*cluster).unreplicatedLoss},
	RealtimeOrder:      {(*cluster).unreplicatedLoss},
	VanishedRead:       {(*cluster).replicatedLoss},
	PollRewind:         {(*cluster).replicatedLoss},
	PollSkip:           {(*cluster).replicatedLoss},
	ReplicaDivergence:  {(*cluster).replicatedLoss},
	Duplicate:          {(*cluster).retries, (*cluster).replicatedLoss, (*cluster).reprocessing},
	Reorder:            {(*cluster).retries, (*cluster).replicatedLoss},
	AbortedRead:        {(*cluster).lateEndTxn, (*cluster).lostMarker},
	TornTransaction:    {(*cluster).replicatedLoss, (*cluster).lateEndTxn, (*cluster).coordinatorLoss},
	HangingTransaction: {(*cluster).lateProduce, (*cluster).replicatedLoss, (*cluster).coordinatorLoss},
	LostCommit:         {(*cluster).lostOffsets, (*cluster).lateEndTxn},
	Unprocessed:        {(*cluster).autoCommit, (*cluster).replicatedLoss, (*cluster).pipelineEndTxn},
}

func (c *cluster) cause(kind string, e Evidence) Cause {
	if kind == Unprocessed {
		if cause := expiredUnread(e); cause != nil {
			return *cause
		}
	}
	if cause := c.certainCause(kind, e); cause != nil {
		return *cause
	}
	if c.unknownBecause != "" {
		const consequence = ", so it is not known whether they allow this or Kafka broke its promise."
		return Cause{Class: SettingsUnknown, Text: c.unknownBecause + consequence}
	}
	// Other kinds may name writes that came long after their cause.
	e.since = math.MinInt64
	if (kind == LostWrite || kind == VanishedRead) && e.Acked == e.Count {
		e.since = e.FirstAck
	}
	for _, explain := range explanations[kind] {
		if cause := explain(c, e); cause != nil {
			return *cause
		}
	}
	if cause := c.remainingCause(kind, e); cause != nil {
		return *cause
	}
	text := fmt.Sprintf("Kafka broke its promise: no setting and no fault of this run accounts for %s in %s.",
		kind, e.Partition)
	if c.run.Workload.Kind == workloadkind.Command {
		text += " That takes it on trust that the command used the scenario's acks and idempotence, and reported truly."
	}
	if c.application != nil && c.application.Indistinct > 0 {
		text += " That takes it on trust that records with the same content were matched rightly, which --id ensures."
	}
	return Cause{Class: BrokenPromise, Text: text}
}
