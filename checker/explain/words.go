package explain

import (
	"time"

	"github.com/ackproof/ackproof/internal/text"
)

// These have local names because the package has many variables that are called text.
var (
	number  = text.Number
	counted = text.Counted[int64]
	listed  = text.Listed
)

func formatDuration(d time.Duration) string { return text.Seconds(max(d, time.Millisecond).Seconds()) }

// clipped bounds what a broker or a client wrote.
func clipped(s string) string { return text.Clip(s, 303) }
