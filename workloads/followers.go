package workloads

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// rackOptions let a consumer read from a replica in its rack. Like the Java client, it goes back to the leader
// whenever its metadata is due, and so does not stay with a follower that has fallen behind.
func (s Spec) rackOptions() []kgo.Opt {
	if s.Rack == "" {
		return nil
	}
	return []kgo.Opt{kgo.Rack(s.Rack), kgo.RecheckPreferredReplicaInterval(metadataMaxAge)}
}

// fetchSources is a hook that notes which broker last served each partition to one consumer.
type fetchSources struct {
	w    *Workload
	mu   sync.Mutex
	last map[history.Partition]int32
}

func (s *fetchSources) OnFetchBatchRead(broker kgo.BrokerMetadata, topic string, index int32, m kgo.FetchBatchMetrics) {
	if m.NumRecords == 0 {
		return
	}
	s.w.counters.addServed(broker.NodeID, int64(m.NumRecords))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last[s.w.partition(topic, index)] = broker.NodeID
}

// lookForFollower records the proof, once, that a follower served records. The client's own metadata may be stale,
// so a record counts only if it was written in a leader epoch that another broker still leads after the poll.
func (s *fetchSources) lookForFollower(ctx context.Context, client *kgo.Client, fetches kgo.Fetches) {
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		if len(fetched.Records) == 0 || s.w.followerServed.Load() {
			return
		}
		p := s.w.partition(fetched.Topic, fetched.Partition)
		s.mu.Lock()
		source, known := s.last[p]
		s.mu.Unlock()
		record := fetched.Records[len(fetched.Records)-1]
		leader, epoch, err := client.PartitionLeader(p.Topic, p.Index)
		if !known || err != nil || leader == source || epoch != record.LeaderEpoch {
			return
		}
		if stillLeads(ctx, client, p, leader, epoch) && !s.w.followerServed.Swap(true) {
			s.w.prove("Broker %d served offset %d of %s to a consumer in rack %s, while broker %d was the leader.",
				source, record.Offset, p, s.w.spec.Rack, leader)
		}
	})
}

func stillLeads(ctx context.Context, client *kgo.Client, p history.Partition, leader, epoch int32) bool {
	ctx, cancel := context.WithTimeout(ctx, replyMargin)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &p.Topic}}
	reply, err := request.RequestWith(ctx, client)
	if err != nil || len(reply.Topics) != 1 {
		return false
	}
	return slices.ContainsFunc(reply.Topics[0].Partitions, func(state kmsg.MetadataResponseTopicPartition) bool {
		return state.Partition == p.Index && state.Leader == leader && state.LeaderEpoch == epoch
	})
}

// doubtFollowerReads keeps a run with a rack from passing if only leaders served its consumers.
func (w *Workload) doubtFollowerReads() {
	if w.spec.Rack == "" || w.followerServed.Load() {
		return
	}
	doubt := fmt.Sprintf("the consumers are in rack %s, but no follower was seen to serve them; "+
		"the brokers need replica.selector.class, and that rack needs a follower but not the leader", w.spec.Rack)
	w.env.Recorder.Event(history.Event{Time: w.now(), Code: reason.FollowerNotRead, Doubt: doubt})
}
