package harness

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/workloads"
)

// keyDeleter is a workload that can follow a key which it has deleted.
type keyDeleter interface {
	CleanerRemoved(
		ctx context.Context, p history.Partition, tombstone bool, writtenBefore, deletedAfter time.Duration,
	) (removed bool, seen string)
}

var _ keyDeleter = (*workloads.Workload)(nil)

// checkCleaner follows a key of the first case that was written before the last fault and deleted during this step.
// A replica that the fault took away thus has the key's value, and lacks its tombstone.
func (c *conditionCheck) checkCleaner(ctx context.Context) {
	if c.CleanerRemoved == "" || c.firstProblem != nil || c.scope == withoutCounts {
		return
	}
	first := c.run.cases[0]
	deleter, deletesKeys := first.workload.(keyDeleter)
	if !deletesKeys {
		c.firstProblem = errors.New("the workload deletes no keys")
		return
	}
	writtenBefore := time.Duration(math.MaxInt64)
	if c.run.journal.sawFault() {
		writtenBefore = c.run.beforeFault.time
	}
	p := history.Partition{Topic: first.topicNames()[0], Index: c.Partition}
	c.expect(deleter.CleanerRemoved(ctx, p, c.CleanerRemoved == "tombstone", writtenBefore, c.started))
}

// checkServedBy asks whether each of the brokers has served the first case's consumers since the step started.
func (c *conditionCheck) checkServedBy() {
	if c.scope == withoutCounts {
		return
	}
	for _, n := range c.servedBy {
		served := c.run.cases[0].workload.Counts().ServedBy[n.ID] - c.countsAtStart[0].ServedBy[n.ID]
		c.expect(served > 0, fmt.Sprintf("%s served the consumers %d records", n.Name, served))
	}
}
