package scenario

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/workloads"
)

// The fit methods in this file hold the producer's settings to what the workload's client can do. Each records where
// that is not what the user's files ask for.

const (
	// javaInFlight is the Java client's default, and the most that an idempotent producer may have.
	javaInFlight = 5
	maxInFlight  = 100
)

// fitIdempotence turns off idempotence that the files do not ask for when other settings rule it out, as the Java
// client does. For too many requests in flight, it does so only before 4.0.
func (a settingsApplier) fitIdempotence(settings []kafkaconf.Setting) error {
	if len(settings) == 0 {
		return nil
	}
	w := &a.Workload
	idempotence, isSet := kafkaconf.Last(settings, idempotenceKey)
	key, conflict := w.Conflict()
	if key == "idempotence" || (key == "retries" && *w.Retries == 0) {
		askedFor := strings.EqualFold(idempotence.Value, "true")
		if askedFor && !a.fixes("workload.acks") && !a.fixes("workload.retries") {
			return &Error{File: idempotence.File, Line: idempotence.Line, Problem: conflict.Error()}
		}
		w.Idempotence = new(false)
		a.withdraw(idempotenceKey, unsupported("the scenario's other settings do not allow it"))
	}
	tooManyInFlight := a.producerTakes(inFlightKey) && w.InFlight > javaInFlight
	if tooManyInFlight && !isSet && !w.Transactional() && !a.fixes("workload.idempotence") {
		w.Idempotence = new(false)
	}
	return nil
}

func (a settingsApplier) fitRetries() {
	w := &a.Workload
	idempotent := w.Acks == "all" && (w.Idempotence == nil || *w.Idempotence)
	if idempotent && a.takesRetryLimit() {
		w.Retries = nil
		a.withdraw("retries", unsupported("ackproof's idempotent producer retries without limit"))
	}
}

// takesRetryLimit reports whether the files allow the producer some retries, up to a limit.
func (a settingsApplier) takesRetryLimit() bool {
	return a.producerTakes("retries") && *a.Workload.Retries > 0
}

func (a settingsApplier) fitTimeouts() {
	w := &a.Workload
	why := deliveryTimeoutProblem(*w)
	if why != "" && a.producerTakes(deliveryTimeoutKey) {
		w.DeliveryTimeout = 0
		a.withdraw(deliveryTimeoutKey, unsupported(why))
	}
	if w.Transactional() && a.producerTakes(maxBlockKey) {
		w.MaxBlock = nil
		a.withdraw(maxBlockKey, unsupported("ackproof's transactional producer waits without limit"))
	}
}

// deliveryTimeoutProblem says why the workload's client cannot keep to its timeout, or returns an empty string.
func deliveryTimeoutProblem(w workloads.Spec) string {
	shortest := time.Second
	if w.Kind == workloads.Java {
		shortest = max(shortest, w.Linger+w.RequestTimeout)
	}
	switch {
	case w.DeliveryTimeout == 0:
		return ""
	case w.Transactional():
		return "ackproof's transactional producer retries without limit"
	case w.DeliveryTimeout < shortest:
		return fmt.Sprintf("this workload's producer needs at least %s, so it retries without limit", shortest)
	}
	return ""
}

func (a settingsApplier) fitInFlight() {
	w := &a.Workload
	if !a.producerTakes(inFlightKey) {
		// ackproof would keep to one request in flight, which hides the reordering that the user's retries can cause.
		if a.takesRetryLimit() && !w.Idempotent() && w.InFlight == 0 {
			w.InFlight = javaInFlight
		}
		return
	}
	suitsIdempotence := w.InFlight == javaInFlight || (w.Kind == workloads.Java && w.InFlight < javaInFlight)
	switch {
	case w.Idempotent() && !suitsIdempotence:
		w.InFlight = 0
		a.withdraw(inFlightKey, unsupported("ackproof's idempotent producer keeps up to five requests in flight"))
	case a.fixes("workload.retries") && w.Retries != nil && w.InFlight != 1:
		w.InFlight = 0
		a.withdraw(inFlightKey, overridden("the scenario's limit on retries needs one request in flight"))
	case w.InFlight > maxInFlight:
		w.InFlight = maxInFlight
		why := fmt.Sprintf("ackproof's producer keeps at most %d requests in flight", maxInFlight)
		a.withdraw(inFlightKey, unsupported(why))
	}
}

func (s Setting) isAppliedToProducer(key string) bool {
	return s.Key == key && s.Status == history.Applied && slices.Contains(s.For, "producer")
}

// producerTakes reports whether the producer has its value of the key from the user's files.
func (a settingsApplier) producerTakes(key string) bool {
	return slices.ContainsFunc(a.Given, func(setting Setting) bool { return setting.isAppliedToProducer(key) })
}

// withdraw changes the decision on a producer's setting that was recorded as applied.
func (a settingsApplier) withdraw(key string, d decision) {
	for i, setting := range a.Given {
		if setting.isAppliedToProducer(key) {
			d.setIn(&a.Given[i].Given)
		}
	}
}
