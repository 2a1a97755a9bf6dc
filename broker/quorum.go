package broker

import (
	"context"
	"errors"
	"net"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

// voterLag is a little more than the time after which Kafka's own followers give up on a leader.
const voterLag = 3 * time.Second

// Quorum is the KRaft controllers, as their leader sees them.
type Quorum struct {
	// Leader has the ID None if the node that answered does not lead.
	Leader history.Controller
	Voters []int32
	// Lags has the voters that keep up, and how long ago each last had the whole log.
	Lags map[int32]time.Duration
	// Endpoints are known from Kafka 3.9.
	Endpoints map[int32]string
}

// AskQuorum asks a controller, or a broker, which passes the request on to the active one.
func AskQuorum(ctx context.Context, via kmsg.Requestor) (Quorum, error) {
	quorum := Quorum{Leader: noController, Lags: map[int32]time.Duration{}, Endpoints: map[int32]string{}}
	request := kmsg.NewPtrDescribeQuorumRequest()
	request.Topics = []kmsg.DescribeQuorumRequestTopic{{
		Topic:      "__cluster_metadata",
		Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{Partition: 0}},
	}}
	reply, err := request.RequestWith(ctx, via)
	if err != nil {
		return quorum, err
	}
	if len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != 1 {
		return quorum, errors.Join(kafkawire.ErrEmptyAnswer, kerr.ErrorForCode(reply.ErrorCode))
	}
	state := reply.Topics[0].Partitions[0]
	if state.ErrorCode != 0 {
		return quorum, nil
	}
	quorum.Leader = history.Controller{ID: state.LeaderID, Epoch: state.LeaderEpoch}
	// The times are on the leader's clock. The leader is always caught up, so the latest of them is the present.
	var now int64
	for _, voter := range state.CurrentVoters {
		now = max(now, voter.LastCaughtUpTimestamp)
	}
	for _, voter := range state.CurrentVoters {
		quorum.Voters = append(quorum.Voters, voter.ReplicaID)
		lag := now - voter.LastCaughtUpTimestamp
		if voter.LastCaughtUpTimestamp > 0 && lag < voterLag.Milliseconds() {
			quorum.Lags[voter.ReplicaID] = time.Duration(lag) * time.Millisecond
		}
	}
	for _, node := range reply.Nodes {
		for _, listener := range node.Listeners {
			quorum.Endpoints[node.NodeID] = net.JoinHostPort(listener.Host, strconv.Itoa(int(listener.Port)))
		}
	}
	return quorum, nil
}
