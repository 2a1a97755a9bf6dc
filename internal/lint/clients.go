package lint

import (
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// failoverTime is about how long a KRaft cluster with default timers takes to replace a dead leader.
const failoverTime = 10 * time.Second

func (l *fileLinter) checkClients() {
	for _, client := range l.config.Clients {
		l.inProfile(client.Profile, func() { l.checkClientKeys(client) })
	}
	producers := l.config.Producers()
	for _, producer := range producers {
		l.inProfile(producer.Profile, func() { l.checkProducer(producer) })
	}
	for _, consumer := range l.config.Consumers() {
		l.inProfile(consumer.Profile, func() { l.checkConsumer(consumer) })
	}
	if len(producers) > 0 || len(l.config.Producer) == 0 {
		return
	}
	acks := l.valueIn(l.config.Producer, "acks", l.config.Producer[0].File, 0)
	if acks.Value == "1" {
		l.add(acks.Setting, Finding{
			Rule: "acks", Risk: Note, Fix: "set acks=all",
			Problem: acks.String() + ": a producer that uses only this file can lose writes",
		})
	}
}

func (l *fileLinter) checkClientKeys(client kafkaconf.Client) {
	settings := client.Settings
	if client.Program != "" {
		// A program has keys of its own, and overrides its common settings on purpose.
		settings = slices.DeleteFunc(slices.Clone(settings), func(s kafkaconf.Setting) bool {
			winner, _ := kafkaconf.Last(client.Settings, s.Key)
			return s != winner || !kafkaconf.InProducer.Has(s.Key) && !kafkaconf.InConsumer.Has(s.Key)
		})
	}
	l.checkKeys(settings, client.Places()...)
}

// valueFor is the client's setting, else its program's default, else the Java client's.
func (l *fileLinter) valueFor(client kafkaconf.Client, key string) value {
	v := l.valueIn(slices.Concat(client.Defaults, client.Settings), key, client.File, 0)
	if !v.set && v.Written == "" {
		v.Written = client.KeyPrefix + key
	}
	return v
}

func (l *fileLinter) checkConsumer(client kafkaconf.Client) {
	commit := l.valueFor(client, "enable.auto.commit")
	// Without the automatic store, librdkafka commits only the offsets that the application has marked as done.
	if commit.Value != "true" || l.valueFor(client, "enable.auto.offset.store").Value == "false" {
		return
	}
	l.add(commit.Setting, Finding{
		Rule: "auto-commit", Risk: Note, Command: l.demoCommand(autoCommitControl, commit, l.config.Consumer),
		Problem: commit.String() +
			": a consumer that polls again before it has processed its records skips them after a crash",
		Fix: "set " + commit.Name() + "=false, and commit after processing",
	})
}

// weakAcks says what each unsafe value of acks costs.
var weakAcks = map[string]string{
	"0": "a write counts as sent before any broker has it",
	"1": "a write is acknowledged before any follower has it, and is lost if the leader changes first",
}

func (l *fileLinter) checkProducer(client kafkaconf.Client) {
	acks := l.valueFor(client, "acks")
	idempotence := l.valueFor(client, "enable.idempotence")
	required := idempotence.Value == "true"
	if idempotence.isKafkaDefault() {
		required = l.valueFor(client, "transactional.id").set
	}
	if acks.isKafkaDefault() && (required || idempotence.Unresolved) {
		// Before 3.0, idempotence changes the default to all.
		acks.Value = "all"
		if idempotence.Unresolved && !l.version.atLeast(3, 0) {
			l.inconclusive = true
		}
	}
	if cost, weak := weakAcks[acks.Value]; weak {
		f := Finding{Rule: "acks", Risk: Loss, Problem: acks.String() + ": " + cost, Fix: "set " + acks.Name() + "=all"}
		f.Command = l.demoCommand(acksControl, acks, l.config.Producer)
		l.add(acks.Setting, f)
	}
	l.checkIdempotence(client, required, acks)
	l.checkRetries(client)
}

// checkIdempotence takes whether the producer requires idempotence, so that it fails to start without it.
func (l *fileLinter) checkIdempotence(client kafkaconf.Client, required bool, acks value) {
	idempotence := l.valueFor(client, "enable.idempotence")
	retries := l.valueFor(client, "retries")
	inFlight := l.valueFor(client, inFlightKey)
	var obstacle string
	switch {
	case inFlight.Number() > 5:
		obstacle = inFlight.String()
		// From 4.0 this one is an error even where idempotence is only the default.
		required = required || l.version.atLeast(4, 0) && idempotence.isKafkaDefault()
	case acks.Value == "0" || acks.Value == "1":
		obstacle = acks.String()
	case retries.Value == "0":
		obstacle = retries.String()
	}
	f := Finding{
		Rule: "idempotence", Risk: Note,
		Fix: "set " + idempotence.Name() + "=true, with " + acks.Name() + "=all, " +
			"retries above 0 and at most 5 requests in flight",
	}
	const cost = ": a retry can write a record twice, or out of order"
	switch {
	case required && obstacle != "":
		f.Risk = Availability
		f.Problem = "idempotence is on, but " + obstacle + ": the producer refuses to start"
	case required || idempotence.Unresolved:
		return
	case idempotence.Value == "false":
		f.Problem = idempotence.String() + cost
	case obstacle != "":
		f.Problem = "idempotence is silently off, because " + obstacle + cost
	default:
		return
	}
	if retries.Value == "0" && f.Risk == Note {
		f.Problem = "idempotence is off: a record that the application sends again can be written twice"
	} else if idempotence.set && f.Risk == Note {
		f.Command = l.demoCommand(duplicatesControl, idempotence, l.config.Producer)
	}
	l.add(idempotence.Setting, f)
}

func (l *fileLinter) checkRetries(client kafkaconf.Client) {
	get := func(key string) value { return l.valueFor(client, key) }
	librdkafka := client.Program == kafkaconf.Librdkafka
	const cost = ": writes fail during a failover, which takes about 10 s"
	timeout := get("delivery.timeout.ms")
	unlimited := librdkafka && timeout.Value == "0"
	if !timeout.Unresolved && !unlimited && int64(timeout.Number()) < failoverTime.Milliseconds() {
		l.add(timeout.Setting, Finding{
			Rule: "retries", Risk: Availability, Fix: "delete it, for a default of 2 minutes or more",
			Problem: timeout.String() + cost,
		})
	}
	retries, backoff, longest := get("retries"), get("retry.backoff.ms"), get("retry.backoff.max.ms")
	if !retries.set || retries.Unresolved || backoff.Unresolved || longest.Unresolved {
		return
	}
	if !l.version.atLeast(3, 7) && !librdkafka {
		longest = backoff // Before 3.7, the back-off does not grow.
	}
	timeoutKey := timeout.Name()
	if librdkafka && !timeout.set {
		timeoutKey = "message.timeout.ms"
	}
	span := retrySpan(retries.Number(), backoff.Number(), longest.Number())
	if span < float64(failoverTime.Milliseconds()) {
		l.add(retries.Setting, Finding{
			Rule: "retries", Risk: Availability,
			Problem: fmt.Sprintf("%s, which can be used up in %.1f s%s", retries, span/1000, cost),
			Fix:     "delete " + retries.Name() + ", and let " + timeoutKey + " limit the wait",
		})
	}
}

// retrySpan adds up, in milliseconds, back-offs that double to a limit. Each retry takes at least a millisecond.
func retrySpan(retries, first, longest int) (span float64) {
	wait := float64(max(min(first, longest), 1))
	limit := float64(max(longest, 1))
	for retries > 0 && wait < limit {
		span += wait
		wait *= 2
		retries--
	}
	return span + float64(retries)*limit
}
