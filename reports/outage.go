package reports

import "github.com/ackproof/ackproof/internal/text"

// notUntilHealed goes with a recovery time that shows only how long the fault was held.
const notUntilHealed = "did not recover until healed"

// outageUntilHealed says that the run's longest outage ended only because a fault was undone.
func (e Entry) outageUntilHealed() bool {
	// A fault's outage leaves out the moment between the last acknowledgement and the fault's start.
	const slack = 0.5
	for _, f := range e.Faults {
		if f.UntilHealed && f.Outage != nil && e.Outage != nil && *f.Outage >= *e.Outage-slack {
			return true
		}
	}
	return false
}

// outageCell is the run's longest outage, for a table with narrow columns.
func (e Entry) outageCell() cell {
	c := duration(e.Outage)
	if e.outageUntilHealed() {
		c.Text += ", until healed"
	}
	return c
}

// outageCell is the outage in the fault's window, and how much of it the fault caused.
func (f Fault) outageCell() cell {
	c := duration(f.Outage)
	if f.OutageShare != nil && text.Seconds(*f.OutageShare) != c.Text {
		c.Text = text.Seconds(*f.OutageShare) + " of " + c.Text
	}
	if f.UntilHealed {
		c.Text += ", " + notUntilHealed
	}
	return c
}
