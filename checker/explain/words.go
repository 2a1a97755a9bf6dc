package explain

import (
	"time"

	"github.com/ackproof/ackproof/internal/text"
)

var number, counted, listed = text.Number, text.Counted[int64], text.Listed

func lasting(d time.Duration) string { return text.Seconds(max(d, time.Millisecond).Seconds()) }

// clipped bounds what a broker or a client wrote.
func clipped(words string) string { return text.Clip(words, 303) }
