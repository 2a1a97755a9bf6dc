package workloads

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/capture"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

// watchOffsets records, from the wire, every attempt to commit and every offset that a member is given to start from.
// Nobody else asks for offsets before the end, since a deposed coordinator's answer would look like a lost commit.
func (g *group) watchOffsets(_ int32, request kafkawire.Request) kafkawire.OnReply {
	start := g.now()
	switch request.Key {
	case kmsg.OffsetCommit:
		commits := g.commitsIn(request, start)
		return func(reply []byte) bool {
			answer, err := request.DecodeReply(reply)
			for _, commit := range commits {
				commit.End = g.now()
				if err == nil && accepted(answer.(*kmsg.OffsetCommitResponse), commit.Partition.Index) {
					commit.Outcome = history.Acked
				}
				g.recordCommit(commit)
			}
			return true
		}
	case kmsg.OffsetFetch:
		return func(reply []byte) bool {
			if answer, err := request.DecodeReply(reply); err == nil {
				// After an error the member asks again.
				_ = g.recordOffsets(answer.(*kmsg.OffsetFetchResponse), start, false)
			}
			return true
		}
	default:
		return nil
	}
}

func (g *group) recordCommit(commit history.Commit) {
	g.env.Recorder.Commit(commit)
	if commit.Outcome == history.Acked {
		g.sawCommitted(commit.Partition.Index, commit.Offset)
	}
}

// commitsIn returns the commits of a request. It assumes the group's one topic, as newer requests carry only an ID.
func (g *group) commitsIn(request kafkawire.Request, start time.Duration) (commits []history.Commit) {
	body, err := request.Decode()
	if err != nil {
		g.counters.fail(errors.Join(errors.New("an offset commit could not be read"), err))
		return nil
	}
	for _, topic := range body.(*kmsg.OffsetCommitRequest).Topics {
		for _, p := range topic.Partitions {
			commits = append(commits, history.Commit{
				Group: g.name, Partition: g.partition(g.topic(), p.Partition),
				Offset: p.Offset, Start: start, Txn: history.None,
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

// recordOffsets records the committed offsets of a reply, and returns any error that the reply holds.
func (g *group) recordOffsets(reply *kmsg.OffsetFetchResponse, start time.Duration, final bool) (err error) {
	for _, answered := range capture.GroupsIn(reply, g.name) {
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
					Group: g.name, Partition: g.partition(g.topic(), p.Partition),
					Offset: p.Offset, Start: start, End: g.now(), Final: final,
				})
			}
		}
	}
	return err
}

// readFinalOffsets records the group's committed offsets once no transaction can change them.
func (g *group) readFinalOffsets(ctx context.Context, client *kgo.Client, partitions []history.Partition) error {
	topic := kmsg.OffsetFetchRequestGroupTopic{Topic: g.topic()}
	for _, p := range partitions {
		if p.Topic == topic.Topic {
			topic.Partitions = append(topic.Partitions, p.Index)
		}
	}
	asked := kmsg.NewOffsetFetchRequestGroup()
	asked.Group = g.name
	asked.Topics = []kmsg.OffsetFetchRequestGroupTopic{topic}
	for {
		start := g.now()
		request := &kmsg.OffsetFetchRequest{RequireStable: true, Groups: []kmsg.OffsetFetchRequestGroup{asked}}
		reply, err := request.RequestWith(ctx, client)
		if err == nil {
			err = g.recordOffsets(reply, start, true)
		}
		if err == nil || !clock.Sleep(ctx, retryBackoff) {
			return err
		}
	}
}
