package kernel

import (
	"encoding/binary"
	"fmt"
	"math"
	"net/netip"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/google/nftables/xt"
	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
)

// firewall is one fault's own nftables table, so that faults overlap and heal without touching each other.
type firewall struct{ table *nftables.Table }

func applyFirewall(fault wire.Fault) (*firewall, error) {
	table := &nftables.Table{Family: nftables.TableFamilyIPv4, Name: fmt.Sprintf("ackproof-%d", fault.ID)}
	return addTable(table, fault)
}

func addTable(table *nftables.Table, fault wire.Fault) (*firewall, error) {
	var conn nftables.Conn
	conn.AddTable(table)
	chain := func(name string, hook *nftables.ChainHook) *nftables.Chain {
		return conn.AddChain(&nftables.Chain{
			Table:    table,
			Name:     name,
			Type:     nftables.ChainTypeFilter,
			Hooknum:  hook,
			Priority: nftables.ChainPriorityFilter,
		})
	}
	in, out := chain("in", nftables.ChainHookInput), chain("out", nftables.ChainHookOutput)
	for _, rule := range fault.Rules {
		target := in
		if rule.Outbound {
			target = out
		}
		for _, peer := range orAny(rule.Peers) {
			for _, port := range orAny(rule.Ports) {
				exprs := append(match(rule, peer, port), &expr.Counter{}, action(rule.Action, queueOf(fault)))
				conn.AddRule(&nftables.Rule{Table: table, Chain: target, Exprs: exprs})
			}
		}
	}
	if err := conn.Flush(); err != nil {
		return nil, fmt.Errorf("the kernel refused the nftables rules: %w", err)
	}
	return &firewall{table}, nil
}

// orAny turns an empty list into the zero value alone, which match leaves out of the rule.
func orAny[T comparable](values []T) []T {
	if len(values) == 0 {
		return make([]T, 1)
	}
	return values
}

func match(rule wire.Rule, peer netip.Addr, port uint16) []expr.Any {
	// These are offsets in the IP and TCP headers.
	const sourceAddress, destinationAddress, destinationPort = 12, 16, 2
	device := expr.MetaKeyIIFNAME
	peerOffset := uint32(sourceAddress)
	if rule.Outbound {
		device = expr.MetaKeyOIFNAME
		peerOffset = destinationAddress
	}
	exprs := []expr.Any{
		&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: 1},
		&expr.Cmp{Register: 1, Data: []byte{unix.IPPROTO_TCP}},
	}
	if !rule.Loopback {
		exprs = append(exprs,
			&expr.Meta{Key: device, Register: 1},
			&expr.Cmp{Op: expr.CmpOpNeq, Register: 1, Data: []byte("lo\x00")})
	}
	if peer.IsValid() {
		exprs = append(exprs,
			&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: peerOffset, Len: 4},
			&expr.Cmp{Register: 1, Data: peer.AsSlice()})
	}
	if port != 0 {
		exprs = append(exprs,
			&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseTransportHeader, Offset: destinationPort, Len: 2},
			&expr.Cmp{Register: 1, Data: binary.BigEndian.AppendUint16(nil, port)})
	}
	if rule.Percent > 0 {
		threshold := uint32(uint64(rule.Percent) * math.MaxUint32 / 100)
		exprs = append(exprs,
			&expr.Meta{Key: expr.MetaKeyPRANDOM, Register: 1},
			&expr.Cmp{Op: expr.CmpOpLte, Register: 1, Data: binary.BigEndian.AppendUint32(nil, threshold)})
	}
	return exprs
}

func action(action wire.Action, queue uint16) expr.Any {
	switch action {
	case wire.Reject:
		return &expr.Reject{Type: unix.NFT_REJECT_TCP_RST}
	case wire.Queue:
		// The xt target works on kernels that lack nftables' own queue. With the bypass flag,
		// traffic flows again if the agent dies.
		const queues, bypass = 1, 1
		info := make(xt.Unknown, 8)
		binary.NativeEndian.PutUint16(info, queue)
		binary.NativeEndian.PutUint16(info[2:], queues)
		binary.NativeEndian.PutUint16(info[4:], bypass)
		return &expr.Target{Name: "NFQUEUE", Rev: 3, Info: &info}
	default:
		return &expr.Verdict{Kind: expr.VerdictDrop}
	}
}

func (f firewall) measure() (evidence wire.Evidence, err error) {
	var conn nftables.Conn
	for _, chain := range []string{"in", "out"} {
		rules, err := conn.GetRules(f.table, &nftables.Chain{Name: chain})
		if err != nil {
			return evidence, fmt.Errorf("read the rules' counters: %w", err)
		}
		for _, rule := range rules {
			for _, e := range rule.Exprs {
				if counter, ok := e.(*expr.Counter); ok {
					evidence.Packets += counter.Packets
				}
			}
		}
	}
	return evidence, nil
}

func (f firewall) undo() error {
	var conn nftables.Conn
	conn.DelTable(f.table)
	return conn.Flush()
}
