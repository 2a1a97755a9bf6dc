package workloads

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

// deletableKey is a key that has one acknowledged value, and that is deleted at most once.
type deletableKey struct {
	id          int64
	partition   history.Partition
	valueOffset int64
	valueAcked  time.Duration

	// These are set once the tombstone is acknowledged.
	tombstoneOffset int64
	tombstoneSent   time.Duration
}

// deletions holds the keys of the keyed workload that may be deleted, and those that have been.
type deletions struct {
	mu      sync.Mutex
	live    []*deletableKey
	deleted []*deletableKey
	// taken counts the keys whose tombstone has been sent.
	taken int
}

// takeKey returns a key to delete, or nil. It draws at random, so that keys of every age are deleted.
// It leaves half of all keys alone, or an outage, in which no new key is acknowledged, would use up the old ones.
func (d *deletions) takeKey(random *rand.Rand) *deletableKey {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.live) <= d.taken {
		return nil
	}
	d.taken++
	i, last := random.IntN(len(d.live)), len(d.live)-1
	key := d.live[i]
	d.live[i] = d.live[last]
	d.live = d.live[:last]
	return key
}

// noteAcked takes in an acknowledged write that creates a deletable key, or deletes one.
func (d *deletions) noteAcked(ended *write, send history.Send) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if key := ended.deletes; key != nil {
		key.tombstoneOffset = send.Offset
		key.tombstoneSent = send.Start
		d.deleted = append(d.deleted, key)
		return
	}
	key := &deletableKey{id: send.Key.ID, partition: send.Partition, valueOffset: send.Offset, valueAcked: send.End}
	d.live = append(d.live, key)
}

func (d *deletions) firstDeleted(p history.Partition, writtenBefore, deletedAfter time.Duration) *deletableKey {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, key := range d.deleted {
		if key.partition == p && key.valueAcked < writtenBefore && key.tombstoneSent > deletedAfter {
			return key
		}
	}
	return nil
}

// CleanerRemoved follows the first key of a partition that the keyed workload wrote before one time, and deleted for
// good after another. It says whether the leader's log has lost the key's tombstone, or its value if tombstone is
// false. It also says what it saw.
func (w *Workload) CleanerRemoved(
	ctx context.Context, p history.Partition, tombstone bool, writtenBefore, deletedAfter time.Duration,
) (removed bool, seen string) {
	key := w.deletions.firstDeleted(p, writtenBefore, deletedAfter)
	if key == nil {
		return false, fmt.Sprintf("no key of %s has been deleted yet", p)
	}
	what, offset := "old value", key.valueOffset
	if tombstone {
		what, offset = "tombstone", key.tombstoneOffset
	}
	what = fmt.Sprintf("the %s of a deleted key, at offset %d of %s", what, offset, p)
	ctx, cancel := context.WithTimeout(ctx, w.spec.RequestTimeout+replyMargin)
	defer cancel()
	removed, err := w.leaderLacks(ctx, p, offset)
	switch {
	case err != nil:
		return false, fmt.Sprintf("the leader could not be asked for %s: %v", what, err)
	case !removed:
		clock.Sleep(ctx, retryBackoff) // Each question opens new connections, so they are not asked in a tight loop.
		return false, "the leader still has " + what
	}
	w.prove("While the workload ran, the log cleaner removed %s.", what)
	return true, "the log cleaner removed " + what
}

func (w *Workload) leaderLacks(ctx context.Context, p history.Partition, offset int64) (bool, error) {
	client, err := w.newClient(ctx, 0)
	if err != nil {
		return false, err
	}
	defer client.Close()
	return finalReader{Workload: w, client: client}.isGone(ctx, p, offset)
}
