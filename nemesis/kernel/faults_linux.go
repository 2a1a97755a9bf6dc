package kernel

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/ackproof/ackproof/internal/wire"
)

// activeFault is a fault that is in force.
type activeFault interface {
	measure() (wire.Evidence, error)
	undo() error
}

// Faults are the faults in force on this node. Any of them may overlap.
type Faults struct {
	Disk *Disk

	mu     sync.Mutex
	active map[int]activeFault
	caps   rateCaps
}

// Apply puts a fault in force.
func (f *Faults) Apply(fault wire.Fault) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.active[fault.ID] != nil {
		return fmt.Errorf("fault %d is already in force", fault.ID)
	}
	var active activeFault
	switch {
	case fault.Delay > 0:
		active, err = applyDelay(fault)
	case len(fault.Rules) > 0:
		active, err = applyFirewall(fault)
	case fault.Rate > 0:
		active, err = f.caps.apply(fault.Rate)
	case fault.Stall != nil:
		active, err = f.Disk.stall(*fault.Stall)
	case fault.Fill:
		active, err = f.Disk.fill(fault.ID)
	case fault.RemoteStore != nil:
		active, err = applyStoreGate(*fault.RemoteStore)
	default:
		err = errors.New("the fault is empty")
	}
	if err != nil {
		return err
	}
	if f.active == nil {
		f.active = map[int]activeFault{}
	}
	f.active[fault.ID] = active
	return nil
}

// Measure returns what the kernel has counted for a fault.
func (f *Faults) Measure(id int) (wire.Evidence, error) {
	f.mu.Lock()
	fault := f.active[id]
	f.mu.Unlock()
	if fault == nil {
		return wire.Evidence{}, fmt.Errorf("fault %d is not in force", id)
	}
	return fault.measure()
}

// Undo ends a fault. One that is not in force is already undone.
func (f *Faults) Undo(id int) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	fault := f.active[id]
	if fault == nil {
		return nil
	}
	delete(f.active, id)
	return fault.undo()
}

// UndoAll ends every fault.
func (f *Faults) UndoAll() (err error) {
	f.mu.Lock()
	ids := slices.Collect(maps.Keys(f.active))
	f.mu.Unlock()
	for _, id := range ids {
		err = errors.Join(err, f.Undo(id))
	}
	return err
}
