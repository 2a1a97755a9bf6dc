package broker

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/kafkawire"
	"github.com/ackproof/ackproof/internal/wire"
)

// logDirsOf is how many log directories a node has. Only a broker has more than one.
func (s Spec) logDirsOf(n history.Node) int {
	if !n.Broker {
		return 1
	}
	return max(1, s.LogDirs)
}

// logDirPaths lists the node's log directories, as Kafka knows them. The first also holds the metadata log.
func (n *labNode) logDirPaths() []string {
	var paths []string
	for number := 1; number <= n.machine.logDirs; number++ {
		paths = append(paths, path.Join(n.machine.dir, wire.LogDirFolder(number), wire.DataDir))
	}
	return paths
}

func (c *labCluster) LogDirs(ctx context.Context, broker int32) ([]backend.LogDir, error) {
	n := c.labNode(broker)
	reply, err := kmsg.NewPtrDescribeLogDirsRequest().RequestWith(ctx, n)
	if err != nil {
		return nil, err
	}
	paths := n.logDirPaths()
	if len(reply.Dirs) != len(paths) {
		return nil, cmp.Or(kerr.ErrorForCode(reply.ErrorCode), errors.New("it does not list all its log directories"))
	}
	dirs := make([]backend.LogDir, len(paths))
	for _, listed := range reply.Dirs {
		i := slices.Index(paths, listed.Dir)
		if i < 0 {
			return nil, errors.New("it lists the unknown log directory " + listed.Dir)
		}
		dirs[i].Offline = listed.ErrorCode != 0
		for _, topic := range listed.Topics {
			for _, p := range topic.Partitions {
				if !p.IsFuture {
					replica := history.Partition{Topic: topic.Topic, Index: p.Partition}
					dirs[i].Replicas = append(dirs[i].Replicas, replica)
				}
			}
		}
	}
	return dirs, nil
}

func (c *labCluster) MoveReplica(ctx context.Context, broker int32, p history.Partition, logDir int) error {
	n := c.labNode(broker)
	request := kmsg.NewPtrAlterReplicaLogDirsRequest()
	request.Dirs = []kmsg.AlterReplicaLogDirsRequestDir{{
		Dir:    n.logDirPaths()[logDir-1],
		Topics: []kmsg.AlterReplicaLogDirsRequestDirTopic{{Topic: p.Topic, Partitions: []int32{p.Index}}},
	}}
	return askAny(ctx, []*labNode{n}, func(via *labNode) error {
		reply, err := request.RequestWith(ctx, via)
		if err != nil || len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != 1 {
			return cmp.Or(err, kafkawire.ErrEmptyAnswer)
		}
		return kerr.ErrorForCode(reply.Topics[0].Partitions[0].ErrorCode)
	})
}
