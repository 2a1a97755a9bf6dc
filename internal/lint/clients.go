package lint

import (
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// failover is about how long a KRaft cluster with default timers takes to replace a dead leader.
const failover = 10 * time.Second

func (j *fileJudge) clients() {
	for _, client := range j.config.Clients {
		switch {
		case client.Producer == client.Consumer:
			j.keys(client.Settings, kafkaconf.InProducer, kafkaconf.InConsumer)
		case client.Producer:
			j.keys(client.Settings, kafkaconf.InProducer)
		default:
			j.keys(client.Settings, kafkaconf.InConsumer)
		}
	}
	producers := j.clientsOf(func(c kafkaconf.Client) bool { return c.Producer })
	for _, producer := range producers {
		j.producer(producer)
	}
	for _, consumer := range j.clientsOf(func(c kafkaconf.Client) bool { return c.Consumer }) {
		if commit := j.valueIn(consumer.Settings, "enable.auto.commit", consumer.File, 0); commit.Value == "true" {
			j.add(commit.Setting, Finding{
				Rule: "auto-commit", Risk: Note, Command: j.demonstrateTwin("auto-commit-loss", commit, j.config.Consumer),
				Problem: commit.String() + ": a consumer that polls again before it has processed its records skips them after a crash",
				Fix:     "set enable.auto.commit=false, and commit after processing",
			})
		}
	}
	if len(producers) == 0 && len(j.config.Producer) > 0 && j.version.defaultOf("acks") == "1" {
		acks := j.valueIn(nil, "acks", j.config.Producer[0].File, 0)
		j.add(acks.Setting, Finding{Rule: "acks", Risk: Note, Problem: acks.String() + ": a producer that uses only this file can lose writes", Fix: "set acks=all"})
	}
}

// clientsOf makes a client of each file of one kind that has bootstrap.servers. The other files add to all of them.
func (j *fileJudge) clientsOf(kind func(kafkaconf.Client) bool) []kafkaconf.Client {
	whole := func(c kafkaconf.Client) bool {
		_, ok := kafkaconf.Last(c.Settings, "bootstrap.servers")
		return ok && kind(c)
	}
	bases := slices.DeleteFunc(slices.Clone(j.config.Clients), func(c kafkaconf.Client) bool { return !whole(c) })
	if first := slices.IndexFunc(j.config.Clients, kind); len(bases) == 0 && first >= 0 {
		bases = append(bases, j.config.Clients[first])
	}
	for i, base := range bases {
		bases[i].Settings = nil
		for _, c := range j.config.Clients {
			if c.File == base.File || !whole(c) && (kind(c) || !c.Producer && !c.Consumer) {
				bases[i].Settings = append(bases[i].Settings, c.Settings...)
			}
		}
	}
	return bases
}

func (j *fileJudge) producer(client kafkaconf.Client) {
	get := func(key string) value { return j.valueIn(client.Settings, key, client.File, 0) }
	acks, idempotence := get("acks"), get("enable.idempotence")
	demanded := idempotence.set && idempotence.Value == "true" || !idempotence.set && get("transactional.id").set
	if !acks.set && (demanded || idempotence.Unresolved) {
		// Before 3.0, idempotence changes the default to all.
		acks.Value = "all"
		j.unknown = j.unknown || idempotence.Unresolved && !j.version.atLeast(3, 0)
	}
	if cost, weak := map[string]string{
		"0": "a write counts as sent before any broker has it",
		"1": "a write is acknowledged before any follower has it, and is lost if the leader changes first",
	}[acks.Value]; weak {
		f := Finding{Rule: "acks", Risk: Loss, Problem: acks.String() + ": " + cost, Fix: "set acks=all"}
		f.Command = j.demonstrateTwin("acks1-isolated-leader", acks, j.config.Producer)
		j.add(acks.Setting, f)
	}
	j.idempotence(idempotence, demanded, acks, get("retries"), get(inFlightKey))
	j.retries(get)
}

func (j *fileJudge) idempotence(idempotence value, demanded bool, acks, retries, inFlight value) {
	var obstacle string
	switch {
	case inFlight.number() > 5:
		obstacle = inFlight.String()
		// From 4.0 this one is an error even where idempotence is only the default.
		demanded = demanded || j.version.atLeast(4, 0) && !idempotence.set
	case acks.Value == "0" || acks.Value == "1":
		obstacle = acks.String()
	case retries.Value == "0":
		obstacle = retries.String()
	}
	f := Finding{
		Rule: "idempotence", Risk: Note,
		Fix: "set enable.idempotence=true, with acks=all, retries above 0 and at most 5 requests in flight",
	}
	const cost = ": a retry can write a record twice, or out of order"
	switch {
	case demanded && obstacle != "":
		f.Risk, f.Problem = Availability, "idempotence is on, but "+obstacle+": the Java producer refuses to start"
	case demanded || idempotence.Unresolved:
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
		f.Command = j.demonstrateTwin("retry-duplicates", idempotence, j.config.Producer)
	}
	j.add(idempotence.Setting, f)
}

func (j *fileJudge) retries(get func(key string) value) {
	const cost = ": writes fail during a failover, which takes about 10 s"
	if timeout := get("delivery.timeout.ms"); !timeout.Unresolved && int64(timeout.number()) < failover.Milliseconds() {
		j.add(timeout.Setting, Finding{Rule: "retries", Risk: Availability, Problem: timeout.String() + cost, Fix: "delete it, for the default of 2 minutes"})
	}
	retries, backoff, longest := get("retries"), get("retry.backoff.ms"), get("retry.backoff.max.ms")
	if !retries.set || retries.Unresolved || backoff.Unresolved || longest.Unresolved {
		return
	}
	if !j.version.atLeast(3, 7) {
		longest = backoff // the back-off does not grow yet
	}
	if span := retrySpan(retries.number(), backoff.number(), longest.number()); span < float64(failover.Milliseconds()) {
		j.add(retries.Setting, Finding{
			Rule: "retries", Risk: Availability, Problem: fmt.Sprintf("%s, which can be used up in %.1f s%s", retries, span/1000, cost),
			Fix: "delete retries, and let delivery.timeout.ms limit the wait",
		})
	}
}

// retrySpan adds up, in milliseconds, back-offs that double to a limit. A round trip takes at least one.
func retrySpan(retries, first, longest int) (span float64) {
	wait, limit := float64(max(min(first, longest), 1)), float64(max(longest, 1))
	for ; retries > 0 && wait < limit; retries, wait = retries-1, wait*2 {
		span += wait
	}
	return span + float64(retries)*limit
}
