package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// logEvents is what the nodes' logs say of one partition, each in order of time.
type logEvents struct {
	truncations []truncation
	fencings    []fencing
}

type truncation struct {
	at   time.Duration
	node int32
	// offset is that of the first record that was dropped.
	offset int64
	line   string
	// belowWatermark says that the broker knew the dropped records to be committed.
	belowWatermark bool
}

// fencing is the controller's decision that a broker's session has timed out.
type fencing struct {
	at     time.Duration
	broker int32
}

var (
	loggerName   = regexp.MustCompile(` \([\w.$]+\)$`)
	logDirectory = regexp.MustCompile(`dir=[^\]]+`)
	fencedBroker = regexp.MustCompile(`Fencing broker (\d+) .*session has timed out`)
)

// logPatterns match the lines about one partition, and not those about a partition whose name ends in its name.
type logPatterns struct{ leads, truncates, truncatesCommitted *regexp.Regexp }

func (tl *timeline) readLogs() error {
	name := fmt.Sprintf("%s-%d", tl.partition.Topic, tl.partition.Index) // A broker does not name its cluster.
	escaped := regexp.QuoteMeta(name)
	patterns := logPatterns{
		leads: regexp.MustCompile(`Leader ` + escaped +
			` .*?starts at leader epoch (\d+) from offset (\d+) .*?ISR \[([\d, ]*)\]`),
		truncates:          regexp.MustCompile(`partition=` + escaped + `, .*\] Truncating to offset (\d+)`),
		truncatesCommitted: regexp.MustCompile(`Truncating ` + escaped + ` to offset (\d+) below high watermark`),
	}
	for _, node := range tl.Run.Nodes {
		if node.Cluster != tl.partition.Cluster {
			continue
		}
		err := tl.ScanLog(node.Name, func(at time.Duration, line string) {
			if strings.Contains(line, name) {
				tl.readPartitionLine(patterns, node.ID, at, line)
			} else if m := fencedBroker.FindStringSubmatch(line); m != nil {
				tl.fencings = append(tl.fencings, fencing{at, int32(integer(m[1]))})
			}
		})
		if err != nil {
			return err
		}
	}
	slices.SortStableFunc(tl.truncations, func(a, b truncation) int { return cmp.Compare(a.at, b.at) })
	slices.SortStableFunc(tl.fencings, func(a, b fencing) int { return cmp.Compare(a.at, b.at) })
	return nil
}

func (tl *timeline) readPartitionLine(patterns logPatterns, node int32, at time.Duration, line string) {
	if m := patterns.leads.FindStringSubmatch(line); m != nil {
		t := term{at: at, node: node, epoch: int32(integer(m[1])), logEnd: integer(m[2])}
		for id := range strings.FieldsSeq(strings.ReplaceAll(m[3], ",", " ")) {
			t.isr = append(t.isr, int32(integer(id)))
		}
		tl.addTerm(t)
	}
	for _, pattern := range []*regexp.Regexp{patterns.truncates, patterns.truncatesCommitted} {
		if m := pattern.FindStringSubmatch(line); m != nil {
			tl.truncations = append(tl.truncations, truncation{
				at: at, node: node, offset: integer(m[1]), line: quoted(line),
				belowWatermark: pattern == patterns.truncatesCommitted,
			})
		}
	}
}

// integer parses a string of digits. Too many of them give the largest integer, which matches nothing.
func integer(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

// fenced says that the controller timed a broker out between two times.
func (tl *timeline) fenced(broker int32, from, to time.Duration) bool {
	return slices.ContainsFunc(tl.fencings, func(f fencing) bool {
		return f.broker == broker && from <= f.at && f.at <= to
	})
}

// quoted prepares a log line for a story, without the logger and the data directory.
func quoted(line string) string {
	return clipped(logDirectory.ReplaceAllString(loggerName.ReplaceAllString(line, ""), "dir=..."))
}
