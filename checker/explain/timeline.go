package explain

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/ackproof/ackproof/history"
)

// timeline is all that a run recorded about one partition.
type timeline struct {
	*history.History
	partition history.Partition
	faults    []history.Fault
	pauses    []pause
	states    []state
	// terms are sorted by epoch.
	terms []term
	logEvents
}

type state struct {
	at time.Duration
	*history.PartitionState
}

// term is a leader's start, as the observer saw it or as the leader logged it.
type term struct {
	at          time.Duration
	node, epoch int32
	isr         []int32
	// logEnd is the offset at which the leader's log ended when it took over, or None if it did not log that.
	logEnd int64
}

func newTimeline(h *history.History, p history.Partition) (*timeline, error) {
	tl := &timeline{History: h, partition: p, faults: h.Faults(), pauses: pausesOf(h)}
	if err := tl.readLogs(); err != nil {
		return nil, err
	}
	tl.readStates()
	return tl, nil
}

func (tl *timeline) readStates() {
	for _, e := range tl.Events {
		if e.State == nil || e.State.Partition != tl.partition {
			continue
		}
		tl.states = append(tl.states, state{e.Time, e.State})
		if e.State.Leader != history.None {
			tl.addTerm(term{
				at: e.Time, node: e.State.Leader, epoch: e.State.Epoch, isr: e.State.ISR, logEnd: history.None,
			})
		}
	}
	slices.SortStableFunc(tl.terms, func(a, b term) int { return cmp.Compare(a.epoch, b.epoch) })
}

// addTerm keeps the first account of a term, and the earliest time.
func (tl *timeline) addTerm(t term) {
	i := slices.IndexFunc(tl.terms, func(known term) bool { return known.epoch == t.epoch && known.node == t.node })
	if i >= 0 {
		tl.terms[i].at = min(tl.terms[i].at, t.at)
	} else {
		tl.terms = append(tl.terms, t)
	}
}

// stateAt returns the last state that was seen by a time. Its PartitionState is nil if there is none.
func (tl *timeline) stateAt(at time.Duration) state {
	var last state
	for _, st := range tl.states {
		if st.at <= at {
			last = st
		}
	}
	return last
}

// stateBefore returns the last state of an earlier epoch.
func (tl *timeline) stateBefore(t term) state {
	var last state
	for _, st := range tl.states {
		if st.Epoch < t.epoch {
			last = st
		}
	}
	return last
}

// beganWithElection says that a term began with an election, and is not the same leader going on in a new epoch.
func (tl *timeline) beganWithElection(i int) bool {
	if i == 0 {
		return false
	}
	t, previous := tl.terms[i], tl.terms[i-1]
	before := tl.stateBefore(t)
	wasLeaderless := before.PartitionState != nil && before.Leader == history.None
	return t.node != previous.node || wasLeaderless || tl.exited(t.node, previous.at, t.at)
}

func (tl *timeline) exited(node int32, from, to time.Duration) bool {
	return slices.ContainsFunc(tl.Events, func(e history.Event) bool {
		return e.Node != nil && e.Node.ID == node && e.Node.Status == history.Exited && from <= e.Time && e.Time <= to
	})
}

func (tl *timeline) faultsDuring(from, to time.Duration) []history.Fault {
	return slices.DeleteFunc(slices.Clone(tl.faults), func(f history.Fault) bool {
		return f.Start > to || (f.End != 0 && f.End < from)
	})
}

// hadFault says that a node was under a proven fault with one of the effects, at some moment between two times.
func (tl *timeline) hadFault(node int32, from, to time.Duration, effects ...history.Effect) bool {
	return slices.ContainsFunc(tl.faultsDuring(from, to), func(f history.Fault) bool {
		return f.Proven && slices.Contains(f.Nodes, tl.name(node)) && f.Has(effects...)
	})
}

func (tl *timeline) node(id int32) history.Node {
	for _, n := range tl.Run.Nodes {
		if n.ID == id && n.Cluster == tl.partition.Cluster {
			return n
		}
	}
	return history.Node{ID: id, Name: "node " + strconv.Itoa(int(id))}
}

func (tl *timeline) name(id int32) string { return tl.node(id).Name }

func (tl *timeline) names(ids []int32) []string {
	var names []string
	for _, id := range slices.Sorted(slices.Values(ids)) {
		names = append(names, tl.name(id))
	}
	return names
}

// formatISR puts an ISR into words.
func (tl *timeline) formatISR(ids []int32) string {
	switch len(ids) {
	case 0:
		return "empty"
	case 1:
		return tl.name(ids[0]) + " alone"
	}
	return listed(tl.names(ids))
}

// minISR is zero if the run did not record it, and then no ISR counts as too small.
func (tl *timeline) minISR() int {
	n, _ := strconv.Atoi(tl.topicSetting("min.insync.replicas"))
	return n
}

func (tl *timeline) topicSetting(key string) string {
	for _, topic := range tl.Topics {
		if topic.Name == tl.partition.Topic && topic.Cluster == tl.partition.Cluster {
			return topic.Config[key]
		}
	}
	return ""
}
