// Package reason names why a verdict is not a pass. Programs decide by a reason's code, and never by its text.
package reason

import "slices"

// Code is a reason's stable name in result.json. A released code keeps its spelling and its meaning.
type Code string

// These codes fail a run.
const (
	Anomaly         Code = "anomaly"
	AssertionFailed Code = "assertion-failed"
)

// The harness records these codes with a doubt.
const (
	Starved               Code = "starved"
	Interrupted           Code = "interrupted"
	StepDidNotFinish      Code = "step-did-not-finish"
	ClusterDidNotRecover  Code = "cluster-did-not-recover"
	ClientsDidNotRecover  Code = "clients-did-not-recover"
	WorkloadDidNotFinish  Code = "workload-did-not-finish"
	FinalReadDidNotFinish Code = "final-read-did-not-finish"
	ReplicasNotCompared   Code = "replicas-not-compared"
	SettingNotApplied     Code = "setting-not-applied"
	SettingsNotRead       Code = "settings-not-read"
	NodeFailed            Code = "node-failed"
	RunDidNotFinish       Code = "run-did-not-finish"
	FaultUndoneTooSoon    Code = "fault-undone-too-soon"
	RequestNotDecoded     Code = "request-not-decoded"
	FeatureNotProven      Code = "feature-not-proven"
	FollowerNotRead       Code = "follower-not-read"
	NotMirrored           Code = "not-mirrored"
	IDsNotMatched         Code = "ids-not-matched"
	// Other is the code of a doubt that was recorded without one.
	Other Code = "other"
)

// These codes say why a run was skipped.
const (
	CannotRunHere Code = "cannot-run-here"
	NoRuntime     Code = "no-runtime"
)

// The checker finds these doubts in a history.
const (
	HistoryPartial           Code = "history-partial"
	InputNotRead             Code = "input-not-read"
	FaultNotProven           Code = "fault-not-proven"
	FaultNotHealed           Code = "fault-not-healed"
	FaultWithoutLoad         Code = "fault-without-load"
	NoWritesToJudge          Code = "no-writes-to-judge"
	FinalReadIncomplete      Code = "final-read-incomplete"
	GroupNotJudged           Code = "group-not-judged"
	LinearizabilityUndecided Code = "linearizability-undecided"
	NotLinearizable          Code = "not-linearizable"
	ExpectedAnomalyMissing   Code = "expected-anomaly-missing"
	SettingUnresolved        Code = "setting-unresolved"
	KeysNotJudged            Code = "keys-not-judged"
	KeyChanged               Code = "key-changed"
	MirroringNotJudged       Code = "mirroring-not-judged"
	AcceptedNotJudged        Code = "accepted-not-judged"
	ShareGroupNotJudged      Code = "share-group-not-judged"
	CompactionNotTested      Code = "compaction-not-tested"
)

// Reports give these codes to a job, a drill or a comparison.
const (
	RunMissing     Code = "run-missing"
	ShardMissing   Code = "shard-missing"
	SkippedStrict  Code = "skipped-under-strict"
	NothingRan     Code = "nothing-ran"
	OverBudget     Code = "over-budget"
	Refused        Code = "refused"
	NotMeasured    Code = "not-measured"
	ChangeNotTried Code = "change-not-tried"
	NotReproduced  Code = "not-reproduced"

	CleanupUnverified Code = "cleanup-unverified"
	SearchCutShort    Code = "search-cut-short"
	RunFailed         Code = "run-failed"
	RunInconclusive   Code = "run-inconclusive"
	CheckpointFailed  Code = "checkpoint-failed"
	WeakerSetting     Code = "weaker-setting"
	Regressed         Code = "regressed"
	TooFewRuns        Code = "too-few-runs"
)

// Reason is one reason why a verdict is not a pass.
type Reason struct {
	Code Code `json:"code"`
	// Text is a sentence for people. Its wording may change.
	Text string `json:"text"`
	// Anomaly is the kind of anomaly that the reason is about, if there is one.
	Anomaly string `json:"anomaly,omitempty"`
	// Partitions are the partitions that the reason is about, each as "topic-0".
	Partitions []string `json:"partitions,omitempty"`
	// Fault is the ID of the fault that the reason is about. IDs start at 1.
	Fault int `json:"fault,omitempty"`
}

// Has reports whether any of the reasons has the code.
func Has(reasons []Reason, code Code) bool {
	return slices.ContainsFunc(reasons, func(r Reason) bool { return r.Code == code })
}

// OrUncoded returns reasons if it has one for each of texts. Otherwise the texts come from a source that knows no
// codes, such as an older result.json, and each gets the code Other.
func OrUncoded(reasons []Reason, texts []string) []Reason {
	if len(reasons) == len(texts) {
		return reasons
	}
	var uncoded []Reason
	for _, text := range texts {
		uncoded = append(uncoded, Reason{Code: Other, Text: text})
	}
	return uncoded
}

// Texts returns the sentence of each reason.
func Texts(reasons []Reason) []string {
	var texts []string
	for _, r := range reasons {
		texts = append(texts, r.Text)
	}
	return texts
}
