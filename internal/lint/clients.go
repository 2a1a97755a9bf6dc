package lint

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// failover is about how long a KRaft cluster with default timers takes to replace a dead leader.
const failover = 10 * time.Second

func (j *fileJudge) clients() {
	for _, client := range j.config.Clients {
		j.inProfile(client.Profile, func() { j.clientKeys(client) })
	}
	producers := j.clientsOf(func(c kafkaconf.Client) bool { return c.Producer })
	for _, producer := range producers {
		j.inProfile(producer.Profile, func() { j.producer(producer) })
	}
	for _, consumer := range j.clientsOf(func(c kafkaconf.Client) bool { return c.Consumer }) {
		j.inProfile(consumer.Profile, func() { j.consumer(consumer) })
	}
	if len(producers) > 0 || len(j.config.Producer) == 0 {
		return
	}
	if acks := j.valueIn(j.config.Producer, "acks", j.config.Producer[0].File, 0); acks.Value == "1" {
		j.add(acks.Setting, Finding{Rule: "acks", Risk: Note, Problem: acks.String() + ": a producer that uses only this file can lose writes", Fix: "set acks=all"})
	}
}

func (j *fileJudge) clientKeys(client kafkaconf.Client) {
	settings := client.Settings
	if client.Program != "" {
		// A program has keys of its own, and overrides its common settings on purpose.
		settings = slices.DeleteFunc(slices.Clone(settings), func(s kafkaconf.Setting) bool {
			winner, _ := kafkaconf.Last(client.Settings, s.Key)
			places := kafkaconf.PlacesOf(s.Key)
			return s != winner || !slices.Contains(places, kafkaconf.InProducer) && !slices.Contains(places, kafkaconf.InConsumer)
		})
	}
	switch {
	case client.Producer == client.Consumer:
		j.keys(settings, kafkaconf.InProducer, kafkaconf.InConsumer)
	case client.Producer:
		j.keys(settings, kafkaconf.InProducer)
	default:
		j.keys(settings, kafkaconf.InConsumer)
	}
}

// clientsOf lists the clients of one kind. Each client of an application stands alone. So does a client's own file
// that has bootstrap.servers, and the files without it add to all of those.
func (j *fileJudge) clientsOf(kind func(kafkaconf.Client) bool) []kafkaconf.Client {
	var files, bases, embedded []kafkaconf.Client
	whole := func(c kafkaconf.Client) bool {
		_, ok := kafkaconf.Last(c.Settings, "bootstrap.servers")
		return ok && kind(c)
	}
	for _, c := range j.config.Clients {
		switch {
		case c.Program == "" || c.Program == kafkaconf.Librdkafka:
			files = append(files, c)
			if whole(c) {
				bases = append(bases, c)
			}
		case kind(c):
			embedded = append(embedded, c)
		}
	}
	if first := slices.IndexFunc(files, kind); len(bases) == 0 && first >= 0 {
		bases = append(bases, files[first])
	}
	for i, base := range bases {
		merged := kafkaconf.Client{File: base.File}
		for _, c := range files {
			if c.File == base.File || !whole(c) && (kind(c) || !c.Producer && !c.Consumer) {
				merged.Settings = append(merged.Settings, c.Settings...)
				merged.Defaults = append(merged.Defaults, c.Defaults...)
				merged.Program = cmp.Or(merged.Program, c.Program)
			}
		}
		bases[i] = merged
	}
	return append(bases, embedded...)
}

// valueFor is the client's setting, else its program's default, else the Java client's.
func (j *fileJudge) valueFor(client kafkaconf.Client, key string) value {
	v := j.valueIn(slices.Concat(client.Defaults, client.Settings), key, client.File, 0)
	if !v.set && v.Written == "" {
		v.Written = client.KeyPrefix + key
	}
	return v
}

func (j *fileJudge) consumer(client kafkaconf.Client) {
	commit := j.valueFor(client, "enable.auto.commit")
	// Without the automatic store, librdkafka commits only the offsets that the application has marked as done.
	if commit.Value != "true" || j.valueFor(client, "enable.auto.offset.store").Value == "false" {
		return
	}
	j.add(commit.Setting, Finding{
		Rule: "auto-commit", Risk: Note, Command: j.demonstrateTwin("auto-commit-loss", commit, j.config.Consumer),
		Problem: commit.String() + ": a consumer that polls again before it has processed its records skips them after a crash",
		Fix:     "set " + commit.Name() + "=false, and commit after processing",
	})
}

func (j *fileJudge) producer(client kafkaconf.Client) {
	get := func(key string) value { return j.valueFor(client, key) }
	acks, idempotence := get("acks"), get("enable.idempotence")
	stated := idempotence.set || idempotence.DefaultOf != ""
	demanded := stated && idempotence.Value == "true" || !stated && get("transactional.id").set
	if !acks.set && acks.DefaultOf == "" && (demanded || idempotence.Unresolved) {
		// Before 3.0, idempotence changes the default to all.
		acks.Value = "all"
		j.unknown = j.unknown || idempotence.Unresolved && !j.version.atLeast(3, 0)
	}
	if cost, weak := map[string]string{
		"0": "a write counts as sent before any broker has it",
		"1": "a write is acknowledged before any follower has it, and is lost if the leader changes first",
	}[acks.Value]; weak {
		f := Finding{Rule: "acks", Risk: Loss, Problem: acks.String() + ": " + cost, Fix: "set " + acks.Name() + "=all"}
		f.Command = j.demonstrateTwin("acks1-isolated-leader", acks, j.config.Producer)
		j.add(acks.Setting, f)
	}
	j.idempotence(client, demanded, acks)
	j.retries(client)
}

func (j *fileJudge) idempotence(client kafkaconf.Client, demanded bool, acks value) {
	idempotence, retries, inFlight := j.valueFor(client, "enable.idempotence"), j.valueFor(client, "retries"), j.valueFor(client, inFlightKey)
	var obstacle string
	switch {
	case inFlight.number() > 5:
		obstacle = inFlight.String()
		// From 4.0 this one is an error even where idempotence is only the default.
		demanded = demanded || j.version.atLeast(4, 0) && !idempotence.set && idempotence.DefaultOf == ""
	case acks.Value == "0" || acks.Value == "1":
		obstacle = acks.String()
	case retries.Value == "0":
		obstacle = retries.String()
	}
	f := Finding{
		Rule: "idempotence", Risk: Note,
		Fix: "set " + idempotence.Name() + "=true, with " + acks.Name() + "=all, retries above 0 and at most 5 requests in flight",
	}
	const cost = ": a retry can write a record twice, or out of order"
	switch {
	case demanded && obstacle != "":
		f.Risk, f.Problem = Availability, "idempotence is on, but "+obstacle+": the producer refuses to start"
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

func (j *fileJudge) retries(client kafkaconf.Client) {
	get := func(key string) value { return j.valueFor(client, key) }
	librdkafka := client.Program == kafkaconf.Librdkafka
	const cost = ": writes fail during a failover, which takes about 10 s"
	timeout := get("delivery.timeout.ms")
	unlimited := librdkafka && timeout.Value == "0"
	if !timeout.Unresolved && !unlimited && int64(timeout.number()) < failover.Milliseconds() {
		j.add(timeout.Setting, Finding{Rule: "retries", Risk: Availability, Problem: timeout.String() + cost, Fix: "delete it, for a default of 2 minutes or more"})
	}
	retries, backoff, longest := get("retries"), get("retry.backoff.ms"), get("retry.backoff.max.ms")
	if !retries.set || retries.Unresolved || backoff.Unresolved || longest.Unresolved {
		return
	}
	if !j.version.atLeast(3, 7) && !librdkafka {
		longest = backoff // the back-off does not grow yet
	}
	timeoutKey := timeout.Name()
	if librdkafka && !timeout.set {
		timeoutKey = "message.timeout.ms"
	}
	if span := retrySpan(retries.number(), backoff.number(), longest.number()); span < float64(failover.Milliseconds()) {
		j.add(retries.Setting, Finding{
			Rule: "retries", Risk: Availability, Problem: fmt.Sprintf("%s, which can be used up in %.1f s%s", retries, span/1000, cost),
			Fix: "delete " + retries.Name() + ", and let " + timeoutKey + " limit the wait",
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
