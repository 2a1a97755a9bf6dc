package explain

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/ackproof/ackproof/history"
)

// scene is all that a run recorded about one partition.
type scene struct {
	*history.History
	partition history.Partition
	faults    []history.Fault
	states    []state
	terms     []term // by epoch
	logged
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

func newScene(h *history.History, p history.Partition) (*scene, error) {
	s := &scene{History: h, partition: p, faults: h.Faults()}
	if err := s.readLogs(); err != nil {
		return nil, err
	}
	s.readStates()
	return s, nil
}

func (s *scene) readStates() {
	for _, e := range s.Events {
		if e.State == nil || e.State.Partition != s.partition {
			continue
		}
		s.states = append(s.states, state{e.Time, e.State})
		if e.State.Leader != history.None {
			s.addTerm(term{at: e.Time, node: e.State.Leader, epoch: e.State.Epoch, isr: e.State.ISR, logEnd: history.None})
		}
	}
	slices.SortStableFunc(s.terms, func(a, b term) int { return cmp.Compare(a.epoch, b.epoch) })
}

// addTerm keeps the first account of a term, and the earliest time.
func (s *scene) addTerm(t term) {
	if i := slices.IndexFunc(s.terms, func(known term) bool { return known.epoch == t.epoch && known.node == t.node }); i >= 0 {
		s.terms[i].at = min(s.terms[i].at, t.at)
	} else {
		s.terms = append(s.terms, t)
	}
}

// stateAt returns the last state that was seen by a time. Its PartitionState is nil if there is none.
func (s *scene) stateAt(at time.Duration) state {
	var last state
	for _, st := range s.states {
		if st.at <= at {
			last = st
		}
	}
	return last
}

// stateBefore returns the last state of an earlier epoch.
func (s *scene) stateBefore(t term) state {
	var last state
	for _, st := range s.states {
		if st.Epoch < t.epoch {
			last = st
		}
	}
	return last
}

// handover says that a term began with an election, and is not the same leader going on in a new epoch.
func (s *scene) handover(i int) bool {
	if i == 0 {
		return false
	}
	t, previous := s.terms[i], s.terms[i-1]
	before := s.stateBefore(t)
	return t.node != previous.node || before.PartitionState != nil && before.Leader == history.None || s.exited(t.node, previous.at, t.at)
}

func (s *scene) exited(node int32, from, to time.Duration) bool {
	return slices.ContainsFunc(s.Events, func(e history.Event) bool {
		return e.Node != nil && e.Node.ID == node && e.Node.Status == history.Exited && from <= e.Time && e.Time <= to
	})
}

func (s *scene) faultsDuring(from, to time.Duration) []history.Fault {
	return slices.DeleteFunc(slices.Clone(s.faults), func(f history.Fault) bool { return f.Start > to || f.End != 0 && f.End < from })
}

// struck says that a node was under a proven fault with one of the effects, at some moment between two times.
func (s *scene) struck(node int32, from, to time.Duration, effects ...history.Effect) bool {
	return slices.ContainsFunc(s.faultsDuring(from, to), func(f history.Fault) bool {
		return f.Proven && slices.Contains(f.Nodes, s.name(node)) && f.Has(effects...)
	})
}

func (s *scene) node(id int32) history.Node {
	for _, n := range s.Run.Nodes {
		if n.ID == id {
			return n
		}
	}
	return history.Node{ID: id, Name: "node " + strconv.Itoa(int(id))}
}

func (s *scene) name(id int32) string { return s.node(id).Name }

func (s *scene) names(ids []int32) []string {
	var names []string
	for _, id := range slices.Sorted(slices.Values(ids)) {
		names = append(names, s.name(id))
	}
	return names
}

// members puts an ISR into words.
func (s *scene) members(ids []int32) string {
	switch len(ids) {
	case 0:
		return "empty"
	case 1:
		return s.name(ids[0]) + " alone"
	}
	return listed(s.names(ids))
}

func (s *scene) topicSetting(key string) string {
	for _, topic := range s.Topics {
		if topic.Name == s.partition.Topic {
			return topic.Config[key]
		}
	}
	return ""
}
