package workloads

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

// watchOffsets records, from the wire, every attempt to commit and every offset that a member was told to start from.
// Nobody else asks for offsets before the end: a deposed coordinator's stale answer would look like a lost commit.
func (g *group) watchOffsets(_ int32, request kafkawire.Request) kafkawire.OnReply {
	start := g.now()
	switch request.Key {
	case kmsg.OffsetCommit:
		commits := g.commitsIn(request, start)
		return func(reply []byte) bool {
			answer, err := request.DecodeReply(reply)
			for _, commit := range commits {
				if commit.End = g.now(); err == nil && accepted(answer.(*kmsg.OffsetCommitResponse), commit.Partition.Index) {
					commit.Outcome = history.Acked
					g.sawCommitted(commit.Partition.Index, commit.Offset)
				}
				g.env.Recorder.Commit(commit)
			}
			return true
		}
	case kmsg.OffsetFetch:
		return func(reply []byte) bool {
			if answer, err := request.DecodeReply(reply); err == nil {
				_ = g.recordOffsets(answer.(*kmsg.OffsetFetchResponse), start, false) // the member asks again
			}
			return true
		}
	default:
		return nil
	}
}

// commitsIn takes the topic for granted: the group reads only one, and newer requests carry only its ID.
func (g *group) commitsIn(request kafkawire.Request, start time.Duration) (commits []history.Commit) {
	body, err := request.Decode()
	if err != nil {
		g.tally.fail(errors.Join(errors.New("an offset commit could not be read"), err))
		return nil
	}
	for _, topic := range body.(*kmsg.OffsetCommitRequest).Topics {
		for _, p := range topic.Partitions {
			commits = append(commits, history.Commit{
				Group: g.name, Partition: history.Partition{Topic: g.topic(), Index: p.Partition}, Offset: p.Offset, Start: start, Txn: history.None,
			})
		}
	}
	return commits
}

func accepted(reply *kmsg.OffsetCommitResponse, partition int32) bool {
	for _, topic := range reply.Topics {
		for _, p := range topic.Partitions {
			if p.Partition == partition {
				return p.ErrorCode == 0
			}
		}
	}
	return false
}

func (g *group) recordOffsets(reply *kmsg.OffsetFetchResponse, start time.Duration, final bool) (err error) {
	if len(reply.Groups) == 0 { // before Kafka 3.0
		reply.Groups = asGroups(reply)
	}
	for _, answered := range reply.Groups {
		if err := kerr.ErrorForCode(answered.ErrorCode); err != nil {
			return err
		}
		for _, topic := range answered.Topics {
			for _, p := range topic.Partitions {
				if p.ErrorCode != 0 {
					err = kerr.ErrorForCode(p.ErrorCode)
					continue
				}
				g.sawCommitted(p.Partition, p.Offset)
				g.env.Recorder.Committed(history.Committed{
					Group: g.name, Partition: history.Partition{Topic: g.topic(), Index: p.Partition},
					Offset: p.Offset, Start: start, End: g.now(), Final: final,
				})
			}
		}
	}
	return err
}

func asGroups(reply *kmsg.OffsetFetchResponse) []kmsg.OffsetFetchResponseGroup {
	var all kmsg.OffsetFetchResponseGroupTopic
	for _, topic := range reply.Topics {
		for _, p := range topic.Partitions {
			all.Partitions = append(all.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition(p))
		}
	}
	return []kmsg.OffsetFetchResponseGroup{{ErrorCode: reply.ErrorCode, Topics: []kmsg.OffsetFetchResponseGroupTopic{all}}}
}

func (g *group) readFinalOffsets(ctx context.Context, client *kgo.Client, partitions []history.Partition) error {
	topic := kmsg.OffsetFetchRequestGroupTopic{Topic: g.topic()}
	for _, p := range partitions {
		if p.Topic == topic.Topic {
			topic.Partitions = append(topic.Partitions, p.Index)
		}
	}
	asked := kmsg.NewOffsetFetchRequestGroup()
	asked.Group, asked.Topics = g.name, []kmsg.OffsetFetchRequestGroupTopic{topic}
	for {
		start := g.now()
		reply, err := (&kmsg.OffsetFetchRequest{RequireStable: true, Groups: []kmsg.OffsetFetchRequestGroup{asked}}).RequestWith(ctx, client)
		if err == nil {
			err = g.recordOffsets(reply, start, true)
		}
		if err == nil || !clock.Sleep(ctx, backoff) {
			return err
		}
	}
}

// withClient lends fn a client that belongs to no group.
func (g *group) withClient(ctx context.Context, fn func(finalReader) error) error {
	client, err := kgo.NewClient(g.options(ctx, 0, nil)...)
	if err != nil {
		return err
	}
	defer client.Close()
	return fn(finalReader{Workload: g.Workload, client: client})
}
