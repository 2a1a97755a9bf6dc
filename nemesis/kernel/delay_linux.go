package kernel

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/florianl/go-nfqueue/v2"

	"github.com/ackproof/ackproof/internal/wire"
)

const maxHeldPackets = 1 << 16

// A callback of nfqueue returns one of these.
const (
	keepReading = 0
	stopReading = 1
)

// delay holds packets in a netfilter queue, which works on kernels without netem. Jitter keeps their order.
type delay struct {
	rules  *firewall
	queue  *nfqueue.Nfqueue
	cancel context.CancelFunc
	done   chan struct{}

	mu       sync.Mutex
	evidence wire.Evidence
}

type heldPacket struct {
	id      uint32
	arrived time.Time
}

func queueOf(fault wire.Fault) uint16 { return uint16(fault.ID) }

func applyDelay(fault wire.Fault) (*delay, error) {
	queue, err := nfqueue.Open(&nfqueue.Config{
		NfQueue:     queueOf(fault),
		MaxQueueLen: maxHeldPackets,
		Copymode:    nfqueue.NfQnlCopyMeta,
		Flags:       nfqueue.NfQaCfgFlagGSO,
	})
	if err != nil {
		return nil, fmt.Errorf("open a netfilter queue: %w", err)
	}
	_ = queue.Con.SetReadBuffer(8 << 20) // A smaller buffer still works, but loses packets in a burst.
	ctx, cancel := context.WithCancel(context.Background())
	d := &delay{queue: queue, cancel: cancel, done: make(chan struct{})}
	held := make(chan heldPacket, maxHeldPackets)
	onPacket := func(packet nfqueue.Attribute) int {
		held <- heldPacket{*packet.PacketID, time.Now()}
		return keepReading
	}
	onError := func(error) int {
		if ctx.Err() != nil {
			return stopReading
		}
		return keepReading
	}
	err = queue.RegisterWithErrorFunc(ctx, onPacket, onError)
	if err == nil {
		d.rules, err = applyFirewall(fault)
	}
	if err != nil {
		cancel()
		return nil, errors.Join(fmt.Errorf("queue packets: %w", err), queue.Close())
	}
	go d.release(ctx, held, fault)
	return d, nil
}

func (d *delay) release(ctx context.Context, held <-chan heldPacket, fault wire.Fault) {
	defer close(d.done)
	random := rand.New(rand.NewPCG(uint64(fault.ID), 0))
	for {
		select {
		case packet := <-held:
			jitter := time.Duration(random.Int64N(int64(fault.Jitter) + 1))
			due := packet.arrived.Add(fault.Delay + jitter)
			select {
			case <-time.After(time.Until(due)):
			case <-ctx.Done():
			}
			if d.queue.SetVerdict(packet.id, nfqueue.NfAccept) == nil && ctx.Err() == nil {
				d.mu.Lock()
				d.evidence.Packets++
				d.evidence.Held = max(d.evidence.Held, time.Since(packet.arrived))
				d.mu.Unlock()
			}
		case <-ctx.Done():
			// Closing the queue would drop what it still holds.
			for len(held) > 0 {
				_ = d.queue.SetVerdict((<-held).id, nfqueue.NfAccept)
			}
			return
		}
	}
}

func (d *delay) measure() (wire.Evidence, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.evidence, nil
}

func (d *delay) undo() error {
	err := d.rules.undo()
	d.cancel()
	<-d.done
	return errors.Join(err, d.queue.Close())
}
