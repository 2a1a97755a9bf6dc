package workloads

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

// A share group starts at the end of the log by default, and the checker would then find unprocessed records.
const (
	shareResetKey   = "share.auto.offset.reset"
	shareResetValue = "earliest"
)

// shareGroup is what a share group has beyond a consumer group. Its members commit no offsets, so group.committed
// holds the offset below which nothing is left to deliver.
type shareGroup struct {
	*group
	// configure makes the group start at the beginning of the log. Only its first call does the work.
	configure func() error
	// ahead holds the processed offsets of each partition that lie above that offset. It is guarded by group.mu.
	ahead map[int32]map[int64]bool
}

func newShareGroup(g *group) *shareGroup {
	s := &shareGroup{group: g, ahead: map[int32]map[int64]bool{}}
	s.configure = sync.OnceValue(s.startAtEarliest)
	return s
}

func (s *shareGroup) startAtEarliest() error {
	ctx := s.members.finishing
	client, err := s.newClient(ctx, 0)
	if err != nil {
		return err
	}
	defer client.Close()
	err = setConfig(ctx, client, kmsg.ConfigResourceTypeGroupConfig, s.name,
		map[string]string{shareResetKey: shareResetValue})
	if err != nil {
		return fmt.Errorf("share group %s: %w", s.name, err)
	}
	// A partition's leader chooses the start offset by its own copy of the setting, which may arrive later.
	noTopics := kmsg.NewPtrMetadataRequest()
	noTopics.Topics = []kmsg.MetadataRequestTopic{}
	brokers, err := noTopics.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	for _, broker := range brokers.Brokers {
		for !s.hasResetSetting(ctx, client.Broker(int(broker.NodeID))) {
			if !clock.Sleep(ctx, retryBackoff/2) {
				return fmt.Errorf("broker %d never showed %s for share group %s", broker.NodeID, shareResetKey, s.name)
			}
		}
	}
	return nil
}

func (s *shareGroup) hasResetSetting(ctx context.Context, broker *kgo.Broker) bool {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: s.name},
	}
	reply, err := request.RequestWith(ctx, broker)
	if err != nil || len(reply.Resources) != 1 {
		return false
	}
	return slices.ContainsFunc(reply.Resources[0].Configs, func(c kmsg.DescribeConfigsResponseResourceConfig) bool {
		return c.Name == shareResetKey && c.Value != nil && *c.Value == shareResetValue
	})
}

func (s *shareGroup) noteProcessed(polls []history.Poll) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, poll := range polls {
		index := poll.Partition.Index
		if s.ahead[index] == nil {
			s.ahead[index] = map[int64]bool{}
		}
		for _, record := range poll.Records {
			if record.Offset >= s.committed[index] {
				s.ahead[index][record.Offset] = true
			}
		}
		s.advance(index, 0)
	}
}

// advance moves a partition's offset to at least start, and then past what has been processed. It needs mu to be held.
func (s *shareGroup) advance(index int32, start int64) {
	next := max(s.committed[index], start)
	for ; s.ahead[index][next]; next++ {
		delete(s.ahead[index], next)
	}
	s.committed[index] = next
}

// drain waits until each acknowledged write has been processed, or Kafka will not deliver it any more. The start
// offset alone would not do, because the share coordinator learns of its last move only with the next accept.
func (s *shareGroup) drain(ctx context.Context) error {
	defer s.members.stop(ctx)
	client, err := s.newClient(ctx, 0)
	if err != nil {
		return err
	}
	defer client.Close()
	for {
		err := s.checkCaughtUp(ctx)
		if err == nil {
			s.prove("The members of share group %s took %d deliveries, and finished every partition.",
				s.name, s.Counts().Processed)
			return nil
		}
		for p := range s.Counts().AckedTo {
			if start, err := s.startOffset(ctx, client, p); err == nil {
				s.mu.Lock()
				s.advance(p.Index, start)
				s.mu.Unlock()
			}
		}
		if !clock.Sleep(ctx, retryBackoff) {
			return fmt.Errorf("the share group did not catch up: %w", err)
		}
	}
}

// startOffset asks for the offset below which the group is done with a partition. It is None if there is none yet.
func (s *shareGroup) startOffset(ctx context.Context, client *kgo.Client, p history.Partition) (int64, error) {
	request := kmsg.NewPtrDescribeShareGroupOffsetsRequest()
	request.Groups = []kmsg.DescribeShareGroupOffsetsRequestGroup{{
		GroupID: s.name,
		Topics:  []kmsg.DescribeShareGroupOffsetsRequestGroupTopic{{Topic: p.Topic, Partitions: []int32{p.Index}}},
	}}
	reply, err := request.RequestWith(ctx, client)
	if err != nil {
		return history.None, err
	}
	for _, group := range reply.Groups {
		if err := kerr.ErrorForCode(group.ErrorCode); err != nil {
			return history.None, err
		}
		if len(group.Topics) == 1 && len(group.Topics[0].Partitions) == 1 {
			answer := group.Topics[0].Partitions[0]
			return max(history.None, answer.StartOffset), kerr.ErrorForCode(answer.ErrorCode)
		}
	}
	return history.None, errors.New("the answer lacks the partition")
}

// readStartOffsets records each start offset as the group's final committed offset.
func (s *shareGroup) readStartOffsets(ctx context.Context, client *kgo.Client, partitions []history.Partition) error {
	for _, p := range partitions {
		start := s.now()
		offset, err := s.startOffset(ctx, client, p)
		for err != nil {
			if !clock.Sleep(ctx, retryBackoff) {
				return fmt.Errorf("the start offset of share group %s in %s could not be read: %w", s.name, p, err)
			}
			offset, err = s.startOffset(ctx, client, p)
		}
		s.env.Recorder.Committed(history.Committed{
			Group: s.name, Partition: p, Offset: offset, Start: start, End: s.now(), Final: true,
		})
	}
	return nil
}
