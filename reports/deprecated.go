package reports

import (
	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/reason"
)

// Decided is DecidedBy for reasons without codes.
//
// Deprecated: Use DecidedBy.
func (r Result) Decided(decision string, verdict checker.Verdict, reasons []string) Result {
	return r.DecidedBy(decision, verdict, reason.OrUncoded(nil, reasons))
}
