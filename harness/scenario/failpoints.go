package scenario

import (
	"fmt"
	"strings"

	"github.com/ackproof/ackproof/internal/failpoint"
)

const failpointPrefix = "failpoint-"

// Failpoints lists the names of the built-in scenarios that each try one failpoint.
func Failpoints() (names []string) {
	for _, name := range failpoint.Names() {
		names = append(names, failpointPrefix+name)
	}
	return names
}

// failpointScenario takes the point's name, the action in words, the moment, the set-up, the action, and further steps.
const failpointScenario = `version: 1
name: failpoint-%[1]s
description: %s %s.
%ssteps:
  - {fault: failpoint, at: %[1]s, do: %[5]s}
%s  - wait: {fired: failpoint}
  - sleep: 4s # Another node takes over meanwhile.
  - heal: all
  - wait: {healthy: true, acked: 50}
`

const cutFollower = "  - {fault: cut-link, name: cut, target: follower, link: replication}\n"

// causes has the set-up and the steps that make Kafka reach a point.
var causes = map[failpoint.Cause]struct{ setup, steps string }{
	failpoint.SegmentRoll: {
		setup: "fixed: [topic.config.segment.ms, topic.config.segment.jitter.ms]\n" +
			"topic: {config: {segment.ms: 1000}}\n",
	},
	failpoint.Transactions:         {setup: "workload: {kind: transaction}\n"},
	failpoint.OffsetCommits:        {setup: "workload: {kind: group}\n"},
	failpoint.TransactionalOffsets: {setup: "workload: {kind: pipeline}\n"},
	failpoint.Compression:          {setup: "workload: {compression: lz4}\n"},
	failpoint.FollowerLags:         {steps: cutFollower},
	failpoint.FollowerReturns:      {steps: cutFollower + "  - wait: {out-of-isr: cut}\n  - heal: cut\n"},
	failpoint.LeaderDies:           {steps: "  - {fault: kill, target: leader}\n"},
	failpoint.DeposedLeaderReturns: {
		steps: "  - {fault: partition, target: leader}\n  - wait: {new-leader: true, acked: 20}\n  - heal: partition\n",
	},
	failpoint.ControllerDies: {setup: "cluster: {controllers: 3}\n", steps: "  - {fault: kill, target: controller}\n"},
}

// writeFailpointScenario returns the text of one of Failpoints, or nil for any other name.
func writeFailpointScenario(name string) []byte {
	pointName, hasPrefix := strings.CutPrefix(name, failpointPrefix)
	p, exists := failpoint.Named(pointName)
	if !hasPrefix || !exists {
		return nil
	}
	action, words := failpoint.Crash, "Kafka crashes"
	if p.OnDisk {
		action, words = failpoint.IOError, "A log directory fails"
	}
	cause := causes[p.Cause]
	return fmt.Appendf(nil, failpointScenario, p.Name, words, p.Moment, cause.setup, action, cause.steps)
}
