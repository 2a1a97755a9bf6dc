package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/workloads"
)

const (
	deliveryTimeoutKey = "delivery.timeout.ms"
	maxBlockKey        = "max.block.ms"
	inFlightKey        = "max.in.flight.requests.per.connection"

	// javaInFlight is the Java client's default, and the most that an idempotent producer may have.
	javaInFlight = 5
	maxInFlight  = 100
)

// fitDelivery holds the producer's time limits and requests in flight to what the workload's client can do,
// and records where that is not what the files ask for.
func (l layering) fitDelivery() {
	w := &l.Workload
	if l.takesFromFiles(deliveryTimeoutKey) {
		if why := deliveryProblem(*w); why != "" {
			w.DeliveryTimeout = 0
			l.disown(deliveryTimeoutKey, why)
		}
	}
	if l.takesFromFiles(maxBlockKey) && w.Transactional() {
		w.MaxBlock = nil
		l.disown(maxBlockKey, "ackproof's transactional producer waits without limit")
	}
	if !l.takesFromFiles(inFlightKey) {
		// ackproof would keep to one request in flight, which hides the reordering that their retries can cause.
		retries := l.takesFromFiles("retries") && w.Retries != nil && *w.Retries > 0
		if retries && !w.Idempotent() && w.InFlight == 0 {
			w.InFlight = javaInFlight
		}
		return
	}
	takesIt := w.InFlight == javaInFlight || w.Kind == workloads.Java && w.InFlight < javaInFlight
	switch {
	case w.Idempotent() && !takesIt:
		w.InFlight = 0
		l.disown(inFlightKey, "ackproof's idempotent producer keeps up to five requests in flight")
	case l.fixes("workload.retries") && w.Retries != nil && w.InFlight != 1:
		w.InFlight = 0
		l.mark(inFlightKey, history.Overridden, "the scenario's limit on retries needs one request in flight")
	case w.InFlight > maxInFlight:
		w.InFlight = maxInFlight
		l.disown(inFlightKey, "ackproof's producer keeps at most "+strconv.Itoa(maxInFlight)+" requests in flight")
	}
}

// deliveryProblem says why the workload's client cannot keep to its delivery timeout, or returns nothing.
func deliveryProblem(w workloads.Spec) string {
	least := time.Second
	if w.Kind == workloads.Java {
		least = max(least, w.Linger+w.RequestTimeout)
	}
	switch {
	case w.DeliveryTimeout == 0:
		return ""
	case w.Transactional():
		return "ackproof's transactional producer retries without limit"
	case w.DeliveryTimeout < least:
		return fmt.Sprintf("this workload's producer needs at least %s, so it retries without limit", least)
	}
	return ""
}

// limitIdempotence turns off idempotence that nobody asked for if the files allow too many requests in flight for it,
// as the Java client does before 4.0.
func (l layering) limitIdempotence(settings []kafkaconf.Setting) {
	w := &l.Workload
	_, asked := kafkaconf.Last(settings, "enable.idempotence")
	tooMany := l.takesFromFiles(inFlightKey) && w.InFlight > javaInFlight
	if tooMany && !asked && !w.Transactional() && !l.fixes("workload.idempotence") {
		w.Idempotence = new(false)
	}
}

func (l layering) takesFromFiles(producerKey string) bool {
	return slices.ContainsFunc(l.Given, func(given Given) bool { return given.reachesProducer(producerKey) })
}
