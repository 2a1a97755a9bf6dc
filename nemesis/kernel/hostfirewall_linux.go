package kernel

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/nftables"

	"github.com/ackproof/ackproof/internal/wire"
)

// HostTable is a firewall table on an attached host. It is known by its name alone, so that any process can remove it.
type HostTable string

// Apply covers IPv6 too, where the kernel has the inet family. The rules must name no peers.
func (t HostTable) Apply(rules []wire.Rule) (err error) {
	for _, family := range []nftables.TableFamily{nftables.TableFamilyINet, nftables.TableFamilyIPv4} {
		_, err = addTable(&nftables.Table{Family: family, Name: string(t)}, wire.Fault{Rules: rules})
		if err == nil {
			return nil
		}
	}
	return err
}

// Measure reads the rules' counters.
func (t HostTable) Measure() (wire.Evidence, error) {
	table, err := t.find()
	if table == nil {
		return wire.Evidence{}, errors.Join(fmt.Errorf("the table %s is gone", t), err)
	}
	return firewall{table}.measure()
}

// Exists says whether the table is there. It fails where the firewall cannot be read.
func (t HostTable) Exists() (bool, error) {
	table, err := t.find()
	return table != nil, err
}

// Remove deletes the table, and says whether there was one.
func (t HostTable) Remove() (bool, error) {
	table, err := t.find()
	if table == nil {
		return false, err
	}
	return true, firewall{table}.undo()
}

func (t HostTable) find() (*nftables.Table, error) {
	var conn nftables.Conn
	tables, err := conn.ListTables()
	if i := slices.IndexFunc(tables, func(table *nftables.Table) bool { return table.Name == string(t) }); i >= 0 {
		return tables[i], nil
	}
	return nil, err
}
