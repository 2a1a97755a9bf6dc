package known

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/history"
)

// Line is a line of a broker's log.
type Line struct {
	Node string
	Time time.Duration
	Text string
}

// logs holds the lines that can be evidence of a defect that the run's version has.
type logs struct {
	rejections []rejection
	skips      []skip
	rollbacks  []rollback
}

func (l *logs) empty() bool { return len(l.rejections)+len(l.skips)+len(l.rollbacks) == 0 }

// rejection is a restarted leader refusing a batch whose sequence numbers it has already appended.
type rejection struct {
	Line
	producer  int64
	partition string
	// logEnd is where the batch would have been appended.
	logEnd int64
	// records is how many the producer had appended from this batch on.
	records int64
	// exited is when the broker last went down.
	exited time.Duration
}

// skip is a coordinator ending a transaction without a marker in some of its partitions.
type skip struct {
	Line
	transactionalID string
	partitions      []string
}

// takeover is a broker becoming the leader of a partition of the transaction log.
type takeover struct {
	Line
	partition, epoch, logEnd, highWatermark int64
}

// rollback is a coordinator truncating records that it had loaded. Its Line is the truncation.
type rollback struct {
	Line
	loaded takeover
	kept   int64
}

var (
	rejectionLine = regexp.MustCompile(`Out of order sequence number for producer(?:Id)? (\d+) at offset (\d+) ` +
		`in partition (\S+): (\d+) \(incoming seq\. number\), (\d+) \(current end sequence number\)`)
	// Scala prints a set as Set(...) up to four elements and as HashSet(...) beyond, and Java prints [...].
	skipLine = regexp.MustCompile(`Couldn't find leader endpoint for partitions \w*[(\[]([^)\]]*)[)\]] ` +
		`while trying to send transaction markers for (.+), these partitions`)
	takeoverLine = regexp.MustCompile(`Leader __transaction_state-(\d+) .*starts at leader epoch (\d+) ` +
		`from offset (\d+) .*?high watermark (\d+)`)
	truncationLine = regexp.MustCompile(`partition=__transaction_state-(\d+),.*Truncating to offset (\d+)`)
)

func readLogs(h *history.History) (logs, error) {
	var found logs
	var takeovers []takeover
	for _, node := range h.Run.Nodes {
		var own []takeover
		err := h.ScanLog(node.Name, func(at time.Duration, text string) {
			line := Line{node.Name, at, text}
			switch {
			case strings.Contains(text, "Out of order sequence number"):
				found.addRejection(line, lastRestart(h, node.ID, at))
			case strings.Contains(text, "Couldn't find leader endpoint"):
				found.addSkip(line)
			case strings.Contains(text, "__transaction_state-"):
				if t, ok := parseTakeover(line); ok {
					own = append(own, t)
					takeovers = append(takeovers, t)
				}
				own = found.addRollbacks(line, own)
			}
		})
		if err != nil {
			return logs{}, err
		}
	}
	found.rollbacks = slices.DeleteFunc(found.rollbacks, func(r rollback) bool {
		return !slices.ContainsFunc(takeovers, r.causedBy)
	})
	if !hasDefect(h.Run, RestartDuplicates) {
		found.rejections = nil
	}
	if !hasDefect(h.Run, SkippedMarker) {
		found.skips = nil
	}
	if !hasDefect(h.Run, ForgottenPartition) {
		found.rollbacks = nil
	}
	return found, nil
}

func parseTakeover(line Line) (takeover, bool) {
	m := takeoverLine.FindStringSubmatch(line.Text)
	if m == nil {
		return takeover{}, false
	}
	return takeover{
		Line: line, partition: parseInt(m[1]), epoch: parseInt(m[2]),
		logEnd: parseInt(m[3]), highWatermark: parseInt(m[4]),
	}, true
}

func (l *logs) addRejection(line Line, exited time.Duration) {
	m := rejectionLine.FindStringSubmatch(line.Text)
	if m == nil || exited == history.None {
		return
	}
	// A sequence number above the current one is a gap, and not a batch that is sent again.
	incoming, current := parseInt(m[4]), parseInt(m[5])
	if incoming <= current {
		l.rejections = append(l.rejections, rejection{
			Line: line, producer: parseInt(m[1]), logEnd: parseInt(m[2]), partition: m[3],
			records: current - incoming + 1, exited: exited,
		})
	}
}

func (l *logs) addSkip(line Line) {
	if m := skipLine.FindStringSubmatch(line.Text); m != nil {
		partitions := strings.Fields(strings.ReplaceAll(m[1], ",", " "))
		l.skips = append(l.skips, skip{line, m[2], partitions})
	}
}

// addRollbacks looks for a truncation below what the broker had loaded.
// It returns the takeovers that it left intact.
func (l *logs) addRollbacks(line Line, takeovers []takeover) []takeover {
	m := truncationLine.FindStringSubmatch(line.Text)
	if m == nil {
		return takeovers
	}
	partition, kept := parseInt(m[1]), parseInt(m[2])
	var intact []takeover
	for _, t := range takeovers {
		if t.partition == partition && t.highWatermark <= kept && kept < t.logEnd {
			l.rollbacks = append(l.rollbacks, rollback{line, t, kept})
		} else {
			intact = append(intact, t)
		}
	}
	return intact
}

// causedBy says whether a takeover is that of a later coordinator, which lacked the truncated records.
func (r rollback) causedBy(next takeover) bool {
	return next.partition == r.loaded.partition && next.epoch > r.loaded.epoch && next.logEnd < r.loaded.logEnd
}

// lastRestart returns when a node last exited before a time by which it had started again, or None.
func lastRestart(h *history.History, node int32, before time.Duration) time.Duration {
	exited, restarted := time.Duration(history.None), time.Duration(history.None)
	for _, e := range h.Events {
		if e.Node == nil || e.Node.ID != node || e.Time > before {
			continue
		}
		switch e.Node.Status {
		case history.Exited:
			exited = e.Time
		case history.Started:
			restarted = exited
		}
	}
	return restarted
}

// parseInt returns zero for anything but digits. Too many of them give the largest integer, which matches nothing.
func parseInt(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}
