package workloads

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ackproof/ackproof/history"
)

// pacedThroughOutage runs producers for two minutes of fake time. No write is answered from 5 s to 25 s.
func pacedThroughOutage(rate, maxRate int) []history.Send {
	w := &Workload{spec: Spec{Rate: rate, Producers: 3}, env: Env{Started: time.Now(), MaxRate: maxRate}}
	if maxRate > 0 {
		w.limit = newRateLimit(maxRate)
	}
	w.producers = newClientSet()
	time.AfterFunc(2*time.Minute, w.producers.abort)
	var mu sync.Mutex
	var sends []history.Send
	var all sync.WaitGroup
	answer := func(send history.Send) {
		if 5*time.Second <= send.Start && send.Start < 25*time.Second {
			time.Sleep(25*time.Second - send.Start)
		}
		time.Sleep(15 * time.Millisecond)
		send.End = w.now()
		w.limit.release(send.End)
		mu.Lock()
		defer mu.Unlock()
		sends = append(sends, send)
	}
	for range w.spec.Producers {
		all.Go(func() {
			pace := w.newPace()
			for {
				now, late, more := pace.next()
				if !more {
					return
				}
				all.Go(func() { answer(history.Send{Start: now, Late: late}) })
			}
		})
	}
	all.Wait()
	return sends
}

// busiestSecond counts the writes that were open at any moment of a second, which are all that it can have carried.
func busiestSecond(sends []history.Send) (most int) {
	for _, first := range sends {
		count := 0
		for _, s := range sends {
			if s.End >= first.End && s.Start < first.End+time.Second {
				count++
			}
		}
		most = max(most, count)
	}
	return most
}

func TestTheRateLimitHoldsInEverySecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if most := busiestSecond(pacedThroughOutage(15, 0)); most < 300 {
			t.Errorf("without a limit the busiest second has only %d writes, so the outage made no backlog", most)
		}
		for _, rate := range []int{15, 50} {
			if most := busiestSecond(pacedThroughOutage(rate, 50)); most > 50 {
				t.Errorf("at a rate of %d, one second has %d writes", rate, most)
			}
		}
	})
}

func TestTheRateLimitHidesNoLatency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sends := pacedThroughOutage(15, 50)
		delayed := 0
		for _, s := range sends {
			due := s.Start - s.Late
			if 5*time.Second <= due && due < 25*time.Second && s.End >= 25*time.Second {
				delayed++
			}
		}
		if delayed != 15*20 {
			t.Errorf("%d writes show the outage in their latency, and %d were due in it", delayed, 15*20)
		}
		if last := sends[len(sends)-1]; last.Late != 0 {
			t.Errorf("the last write is still %s late", last.Late)
		}
	})
}
