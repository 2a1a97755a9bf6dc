// Package suite runs many scenarios as one job, with shards, repeats and the two sides of a comparison.
package suite

import (
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/harness/scenario"
)

// Each list keeps scenarios with the same cluster together, so that one cluster serves them in turn.
//
// A control is a scenario that must produce an anomaly, which shows that ackproof can detect it. Its twin, whose name
// ends in -safe, is the same scenario with the setting that prevents the anomaly.
var (
	core     = []string{"leader-kill", "leader-isolate", "iptables-drop", "disk-stall"}
	controls = []string{
		"acks1-isolated-leader", "retry-duplicates", "auto-commit-loss", "restart-duplicates", "skipped-marker",
		"unclean-election", "min-isr1-disk-loss", "last-replica-standing", "power-loss-all",
		"late-end-txn", "late-produce", "rack-loss", "forgotten-partition", "deleted-key-returns",
	}
	nightly = []string{
		"leader-kill", "leader-isolate", "iptables-drop", "acks1-isolated-leader",
		"group-rebalance", "transaction-coordinator-kill",
		"below-min-isr", "isr-flap", "slow-follower", "follower-rejoin", "preferred-election", "rolling-restart",
		"disk-stall", "disk-full", "controller-kill", "quorum-loss", "create-topic-failover", "reassign-under-load",
	}
	// onApplication join a suite only if the workload is an application.
	onApplication = []string{"app-kill", "app-pause"}
)

// Names lists the suites.
func Names() []string {
	return []string{"core", "controls", "nightly", "all", "failpoints", "regressions"}
}

// MatrixFaults are the scenarios whose steps the matrix takes by default.
func MatrixFaults() []string {
	return []string{"leader-kill", "leader-isolate", "min-isr1-disk-loss", "disk-stall", "power-loss-all"}
}

// Compared are the scenarios that a comparison runs by default.
func Compared() []string { return []string{"throughput", "leader-isolate"} }

// Members lists the scenarios of a suite.
func Members(suite string) ([]string, error) {
	var controlsAndTwins []string
	for _, control := range controls {
		controlsAndTwins = append(controlsAndTwins, control, control+"-safe")
	}
	switch suite {
	case "core":
		return slices.Clone(core), nil
	case "controls":
		return controlsAndTwins, nil
	case "nightly":
		return slices.Clone(nightly), nil
	case "failpoints":
		return scenario.Failpoints(), nil
	case "regressions":
		return scenario.Regressions(), nil
	case "all":
		var all []string
		for _, name := range slices.Concat(nightly, controlsAndTwins, scenario.Builtins()) {
			// The drill has a command of its own.
			if !slices.Contains(all, name) && name != "drill" && !slices.Contains(onApplication, name) {
				all = append(all, name)
			}
		}
		return all, nil
	}
	return nil, fmt.Errorf("unknown suite %q; %s", suite, scenario.Suggest(suite, Names()))
}

// WithApplication is Members for a job whose workload is the user's own application.
func WithApplication(suite string) ([]string, error) {
	members, err := Members(suite)
	if slices.Contains([]string{"controls", "failpoints", "regressions"}, suite) || err != nil {
		return members, err
	}
	return slices.Concat(members, onApplication), nil
}

// LeftOut says why a member does not belong to the suite on a ZooKeeper cluster, or returns an empty string.
func LeftOut(suite, member string, zooKeeper bool) string {
	if suite == "nightly" && member == "quorum-loss" && zooKeeper {
		return "quorum-loss is left out of the nightly suite: " +
			"it is about KRaft's quorum, and this cluster has ZooKeeper."
	}
	return ""
}
