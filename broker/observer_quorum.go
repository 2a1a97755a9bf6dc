package broker

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

// watchQuorumThroughBrokers is for an attached cluster, where a controller's own listener is not for clients.
// A broker can be stuck for 30 s on a controller that is cut off, so a newer election is also read from the
// controllers' own quorum-state files.
func (o *observer) watchQuorumThroughBrokers() error {
	for _, n := range fewInSeveralRacks(o.cluster.brokers()) {
		err := o.pollAddress(n.endpoint, func(ctx context.Context, via kmsg.Requestor) {
			quorum, err := AskQuorum(ctx, via)
			o.sawQuorum(n, quorum, err == nil)
		})
		if err != nil {
			return err
		}
	}
	for _, n := range o.cluster.controllers() {
		if n.readElection == nil {
			continue
		}
		o.cluster.background.Go(func() {
			o.poll(func(ctx context.Context) {
				vote, err := n.readElection(ctx)
				o.sawQuorumStateFile(n, vote, err == nil)
			})
		})
	}
	return nil
}

// fewInSeveralRacks picks three brokers and, if those share a rack, one outside it. No fault of a drill takes them all.
func fewInSeveralRacks(brokers []*kafkaNode) []*kafkaNode {
	few := slices.Clone(brokers[:min(3, len(brokers))])
	elsewhere := slices.IndexFunc(brokers, func(n *kafkaNode) bool { return n.Rack != brokers[0].Rack })
	if elsewhere >= len(few) {
		few = append(few, brokers[elsewhere])
	}
	return few
}

// sawQuorum takes a broker's report of who leads the quorum, and of which dedicated controllers keep up with it.
func (o *observer) sawQuorum(via *kafkaNode, quorum Quorum, answered bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	before := o.confirmed
	if quorum.Leader.Epoch > before.Epoch {
		o.confirmed = quorum.Leader
	}
	o.setClaim(claimSource{node: via.ID}, quorum.Leader)
	if !answered || quorum.Leader.Epoch < before.Epoch {
		return
	}
	elected := o.confirmed != before
	for _, n := range o.cluster.controllers() {
		if n.Broker {
			continue
		}
		// No leader could report on a follower during the election, so that time does not count as its silence.
		if elected && n.ID != before.ID && o.reachable[n.ID] {
			o.answered[n.ID] = time.Now()
		}
		lag, following := quorum.Lags[n.ID]
		o.setReachable(n, following)
		if following {
			o.answered[n.ID] = time.Now().Add(-lag)
		}
	}
}

// sawQuorumStateFile counts a controller's own file only for an election that no broker has reported yet.
func (o *observer) sawQuorumStateFile(n *kafkaNode, vote wire.Election, read bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	claim := noController
	if read && vote.Leader == n.ID && vote.Epoch > o.confirmed.Epoch && o.confirmed.Epoch > 0 {
		claim = history.Controller{ID: vote.Leader, Epoch: vote.Epoch}
	}
	o.setClaim(claimSource{node: n.ID, file: true}, claim)
}
