// Package workloadkind names the kinds of workload as a history saves them, for the code that judges a run and so may
// not import the clients. Package workloads says what each kind does.
package workloadkind

// These are the values of history.Workload.Kind for ackproof's own workloads.
const (
	Append      = "append"
	Group       = "group"
	Keyed       = "keyed"
	Share       = "share"
	Transaction = "transaction"
	Pipeline    = "pipeline"
	Java        = "java"
	Command     = "command"
)
