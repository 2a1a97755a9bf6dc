package checker

import (
	"context"
	"time"

	"github.com/ackproof/ackproof/history"
)

// groupReads is what the members of consumer groups polled.
type groupReads struct {
	// first has when a group first received a value, anywhere.
	first map[groupValue]time.Duration
	// inCopy has the values that it received from each mirrored partition, and highest their highest offset.
	inCopy  map[groupKey]map[int64]bool
	highest map[groupKey]int64
}

type groupValue struct {
	group string
	value int64
}

func (x *index) loadGroupReads(ctx context.Context) (groupReads, error) {
	reads := groupReads{map[groupValue]time.Duration{}, map[groupKey]map[int64]bool{}, map[groupKey]int64{}}
	err := x.history.Scan(ctx, history.Visitor{Poll: func(p history.Poll) {
		key := groupKey{x.history.Clients[p.Client].Group, x.log(p.Partition)}
		if key.name == "" {
			return
		}
		inCopy := reads.inCopy[key]
		for _, r := range p.Records {
			if at, known := reads.first[groupValue{key.name, r.Value}]; !known || p.End < at {
				reads.first[groupValue{key.name, r.Value}] = p.End
			}
			if key.log.source != nil {
				put(&inCopy, r.Value, true)
				reads.highest[key] = max(reads.highest[key], r.Offset)
			}
		}
		reads.inCopy[key] = inCopy
	}})
	return reads, err
}

// checkResumes finds the records of a copy that a group passed over when it moved there. To have read one elsewhere
// counts only before the move, or a failback would make up for the skip.
func (c *check) checkResumes(ctx context.Context) error {
	if !c.anyMirror || c.partial {
		return nil
	}
	reads, err := c.loadGroupReads(ctx)
	for _, g := range c.sortedGroups() {
		if g.log.source == nil || len(g.answers) == 0 {
			continue
		}
		resumed := g.answers[0]
		position := max(resumed.Offset, reads.highest[g.groupKey])
		for _, e := range g.log.final.all() {
			w := c.writes.at(e.write)
			at, read := reads.first[groupValue{g.name, w.value()}]
			read = (read && at <= resumed.Start) || reads.inCopy[g.groupKey][w.value()]
			if e.offset < position && e.offset == w.offset() && !read && !w.is(sentinel) {
				other := history.Record{Offset: position, Value: history.None}
				c.report(findingKey{kind: Unprocessed, log: g.log, group: g.name}, e, other)
			}
		}
	}
	return err
}
