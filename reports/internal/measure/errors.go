package measure

import (
	"cmp"
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// ErrorCount is how often one error was met.
type ErrorCount struct {
	Code string `json:"code"`
	// Attempts are requests that failed and may have been retried. Writes ended with the error.
	Attempts int64 `json:"attempts"`
	Writes   int64 `json:"writes"`
}

type errorCounts map[string]*ErrorCount

// of returns the count of a code. It limits the number of codes, since
// a user's client may put something new into every message.
func (counts errorCounts) of(code string) *ErrorCount {
	const maxCodes, maxLength = 32, 200
	if counts[code] == nil && len(counts) >= maxCodes {
		code = "other errors"
	}
	if counts[code] == nil {
		counts[code] = &ErrorCount{Code: text.Clip(code, maxLength)}
	}
	return counts[code]
}

func (counts errorCounts) attempt(a history.FailedAttempt) { counts.of(a.Error).Attempts++ }

func (counts errorCounts) write(s history.Send) {
	if s.Error != "" {
		counts.of(s.Error).Writes++
	}
}

func (counts errorCounts) sorted() []ErrorCount {
	var all []ErrorCount
	for _, count := range counts {
		all = append(all, *count)
	}
	slices.SortFunc(all, func(a, b ErrorCount) int {
		return cmp.Or(cmp.Compare(b.Attempts+b.Writes, a.Attempts+a.Writes), cmp.Compare(a.Code, b.Code))
	})
	return all
}
