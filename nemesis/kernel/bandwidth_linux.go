package kernel

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vishvananda/netlink"

	"github.com/ackproof/ackproof/internal/wire"
)

// Device is a lab node's only interface besides loopback.
const Device = "eth0"

// rateCaps are the bandwidth caps in force. A device has one root qdisc, so the lowest cap holds.
type rateCaps struct{ rates []uint64 }

type rateCap struct {
	all  *rateCaps
	rate uint64
}

func (c *rateCaps) apply(rate uint64) (*rateCap, error) {
	if err := setRate(slices.Min(append(c.rates, rate))); err != nil {
		return nil, err
	}
	c.rates = append(c.rates, rate)
	return &rateCap{c, rate}, nil
}

func setRate(rate uint64) error {
	link, err := netlink.LinkByName(Device)
	if err != nil {
		return err
	}
	burst := max(uint32(rate/50), 4<<10) // A burst is 20 ms of traffic, and never less than a packet.
	err = netlink.QdiscReplace(&netlink.Tbf{
		QdiscAttrs: netlink.QdiscAttrs{
			LinkIndex: link.Attrs().Index, Handle: netlink.MakeHandle(1, 0), Parent: netlink.HANDLE_ROOT,
		},
		Rate:   rate,
		Buffer: netlink.Xmittime(rate, burst),
		Limit:  10 * burst,
	})
	if err != nil {
		return fmt.Errorf("the kernel refused a tbf qdisc: %w", err)
	}
	return nil
}

func findTokenBucket() (netlink.Qdisc, error) {
	link, err := netlink.LinkByName(Device)
	if err != nil {
		return nil, err
	}
	qdiscs, err := netlink.QdiscList(link)
	if i := slices.IndexFunc(qdiscs, func(q netlink.Qdisc) bool { return q.Type() == "tbf" }); i >= 0 {
		return qdiscs[i], nil
	}
	return nil, errors.Join(errors.New("the tbf qdisc is missing"), err)
}

func (*rateCap) measure() (wire.Evidence, error) {
	qdisc, err := findTokenBucket()
	if err != nil {
		return wire.Evidence{}, err
	}
	stats := qdisc.Attrs().Statistics
	if stats == nil || stats.Queue == nil {
		return wire.Evidence{}, errors.New("the kernel gave no figures for the tbf qdisc")
	}
	return wire.Evidence{Packets: uint64(stats.Queue.Overlimits)}, nil
}

func (c *rateCap) undo() error {
	i := slices.Index(c.all.rates, c.rate)
	c.all.rates = slices.Delete(c.all.rates, i, i+1)
	if len(c.all.rates) > 0 {
		return setRate(slices.Min(c.all.rates))
	}
	qdisc, err := findTokenBucket()
	if err != nil {
		return err
	}
	return netlink.QdiscDel(qdisc)
}
