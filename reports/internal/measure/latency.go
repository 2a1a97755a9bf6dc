package measure

import (
	"math"
	"math/bits"
	"time"
)

// Latency is the time from a write's place in the workload's schedule to its acknowledgement, in milliseconds.
type Latency struct {
	P50  float64 `json:"p50_ms"`
	P99  float64 `json:"p99_ms"`
	P999 float64 `json:"p999_ms"`
	Max  float64 `json:"max_ms"`
}

const (
	// Each doubling of a time in microseconds is cut into 2^precision bins, so a bin is at most 3.2% wide.
	precision = 5
	// Times over 2^40 microseconds, which is 12 days, share the last bin.
	bins = (40 - precision + 1) << precision
)

type histogram struct {
	counts [bins]int64
	total  int64
	max    time.Duration
}

func (h *histogram) add(d time.Duration) {
	micros := uint64(max(d.Microseconds(), 0))
	shift := max(bits.Len64(micros)-precision-1, 0)
	h.counts[min(shift<<precision+int(micros>>shift), bins-1)]++
	h.total++
	h.max = max(h.max, d)
}

// millis returns the upper edge of the bin that holds a quantile, so it is never too low.
func (h *histogram) millis(quantile float64) float64 {
	rank, value := int64(math.Ceil(quantile*float64(h.total))), h.max
	for bin, count := range h.counts[:bins-1] {
		rank -= count
		if rank <= 0 {
			shift := max(bin>>precision-1, 0)
			value = min(value, time.Duration(bin-shift<<precision+1)<<shift*time.Microsecond)
			break
		}
	}
	return float64(value.Microseconds()) / 1000
}

func (t *tally) latency() *Latency {
	all := &t.latencies
	if all.total == 0 {
		return nil
	}
	return &Latency{P50: all.millis(0.5), P99: all.millis(0.99), P999: all.millis(0.999), Max: all.millis(1)}
}
