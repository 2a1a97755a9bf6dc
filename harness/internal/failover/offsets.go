package failover

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// translation is where a group is to go on in each partition of a mirrored topic.
type translation struct {
	offsets map[int32]int64
	// synced says that the mirror has committed them for the group. Otherwise they come from its checkpoints.
	synced bool
}

// translatedOffsets returns an error until the mirror has translated an offset for every partition, beyond the one
// that created the group.
func (c *cluster) translatedOffsets(ctx context.Context, group, topic string) (translation, error) {
	listed, err := c.admin.ListTopics(ctx, topic)
	if err != nil {
		return translation{}, err
	}
	complete := func(offsets map[int32]int64) bool {
		maps.DeleteFunc(offsets, func(_ int32, offset int64) bool { return offset <= 0 })
		return len(offsets) > 0 && len(offsets) == len(listed[topic].Partitions)
	}

	committed, err := c.admin.FetchOffsets(ctx, group)
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return translation{}, fmt.Errorf("the group's offsets cannot be read: %w", err)
	}
	synced := map[int32]int64{}
	for partition, answer := range committed[topic] {
		synced[partition] = answer.At
	}
	if complete(synced) {
		return translation{offsets: synced, synced: true}, nil
	}

	if c.checkpoints == nil {
		if c.checkpoints, err = followCheckpoints(c.Cluster); err != nil {
			return translation{}, err
		}
	}
	if offsets := c.checkpoints.latest(group, topic); complete(offsets) {
		return translation{offsets: offsets}, nil
	}
	return translation{}, errors.New("it has no synced offsets, and this user can read no checkpoint of it")
}

// checkpoints follows MirrorMaker's checkpoint topics, as Kafka's RemoteClusterUtils reads them.
type checkpoints struct {
	client  *kgo.Client
	reading sync.WaitGroup

	mu      sync.Mutex
	offsets map[groupTopic]map[int32]int64
}

type groupTopic struct{ group, topic string }

func followCheckpoints(c Cluster) (*checkpoints, error) {
	client, err := kgo.NewClient(c.Connection.Options(
		kgo.ConsumeRegex(),
		kgo.ConsumeTopics(`.checkpoints.internal$`), // The dots stand for the policy's separator.
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.MetadataMinAge(time.Second),
		kgo.MetadataMaxAge(2*time.Second),
	)...)
	if err != nil {
		return nil, err
	}
	followed := &checkpoints{client: client, offsets: map[groupTopic]map[int32]int64{}}
	followed.reading.Go(func() {
		for {
			fetches := client.PollFetches(context.Background())
			if fetches.IsClientClosed() {
				return
			}
			fetches.EachRecord(followed.add)
		}
	})
	return followed, nil
}

// add keeps a checkpoint if it is of a drill's group. Its key has the group, the copy's name and the partition.
// Its value has a version, the group's own offset and the translated one.
func (c *checkpoints) add(record *kgo.Record) {
	key, value := kbin.Reader{Src: record.Key}, kbin.Reader{Src: record.Value}
	of := groupTopic{group: key.String(), topic: key.String()}
	partition := key.Int32()
	version, _, translated := value.Int16(), value.Int64(), value.Int64()
	if !key.Ok() || !value.Ok() || version != 0 || !strings.HasPrefix(of.group, Prefix) {
		return
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.offsets[of] == nil {
		c.offsets[of] = map[int32]int64{}
	}
	c.offsets[of][partition] = translated
}

func (c *checkpoints) latest(group, topic string) map[int32]int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.offsets[groupTopic{group, topic}])
}

func (c *checkpoints) close() {
	c.client.Close()
	c.reading.Wait()
}
