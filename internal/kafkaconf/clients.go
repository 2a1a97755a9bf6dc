package kafkaconf

import (
	"cmp"
	"slices"
)

const (
	idempotenceKey = "enable.idempotence"
	autoCommitKey  = "enable.auto.commit"
	javaClient     = Program("the Java client")
)

// Producers lists the producers, each with the settings of all its files.
func (c *Config) Producers() []Client {
	return c.clientsOf(func(client Client) bool { return client.Producer })
}

// Consumers lists the consumers, each with the settings of all its files.
func (c *Config) Consumers() []Client {
	return c.clientsOf(func(client Client) bool { return client.Consumer })
}

// clientsOf lists the clients of one kind. Each client of an application stands alone. So does a client's own file
// that has bootstrap.servers, and the files without it add to all of those.
func (c *Config) clientsOf(kind func(Client) bool) []Client {
	var files, bases, embedded []Client
	standsAlone := func(client Client) bool { return hasKey(client.Settings, "bootstrap.servers") && kind(client) }
	for _, client := range c.Clients {
		switch {
		case client.Program == "" || client.Program == Librdkafka:
			files = append(files, client)
			if standsAlone(client) {
				bases = append(bases, client)
			}
		case kind(client):
			embedded = append(embedded, client)
		}
	}
	if first := slices.IndexFunc(files, kind); len(bases) == 0 && first >= 0 {
		bases = append(bases, files[first])
	}
	for i, base := range bases {
		merged := Client{File: base.File, Producer: base.Producer, Consumer: base.Consumer}
		for _, layer := range files {
			connectionOnly := !layer.Producer && !layer.Consumer
			if layer.File == base.File || !standsAlone(layer) && (kind(layer) || connectionOnly) {
				merged.Settings = append(merged.Settings, layer.Settings...)
				merged.Defaults = append(merged.Defaults, layer.Defaults...)
				merged.Program = cmp.Or(merged.Program, layer.Program)
			}
		}
		bases[i] = merged
	}
	return append(bases, embedded...)
}

// LabClient is the one of the files' producers, or consumers, that a lab follows.
type LabClient struct {
	// File is empty if the files have only connection settings.
	File string
	// Settings are the client's own, after the defaults that matter.
	Settings []Setting
	// Others are the remaining settings that the files have for this kind of client.
	Others []Setting
}

// LeastSafeProducer picks the producer that is likeliest to lose a write. beforeKafka3 selects the Java client's
// older defaults.
func (c *Config) LeastSafeProducer(beforeKafka3 bool) LabClient {
	producers := slices.DeleteFunc(c.Producers(), Client.inactive)
	if len(producers) == 0 {
		return LabClient{Settings: c.Producer}
	}
	if beforeKafka3 {
		for i, producer := range producers {
			producers[i].Defaults = slices.Concat(producer.defaultsBeforeKafka3(), producer.Defaults)
		}
	}
	leastSafe := slices.MinFunc(producers, func(a, b Client) int { return cmp.Compare(a.safety(), b.safety()) })
	return leastSafe.forLab(InProducer, c.Producer)
}

// LeastSafeConsumer picks a consumer that commits automatically, if there is one.
func (c *Config) LeastSafeConsumer() LabClient {
	consumers := slices.DeleteFunc(c.Consumers(), Client.inactive)
	if len(consumers) == 0 {
		return LabClient{Settings: c.Consumer}
	}
	leastSafe := slices.MinFunc(consumers, byCommitSafety)
	if hasKey(c.Consumer, autoCommitKey) {
		byDefault := javaClient.defaultOf(leastSafe.File, "", autoCommitKey, "true")
		leastSafe.Defaults = slices.Concat([]Setting{byDefault}, leastSafe.Defaults)
	}
	return leastSafe.forLab(InConsumer, c.Consumer)
}

func (c Client) inactive() bool { return c.Profile.Inactive }

// value is empty if neither the client nor its program sets the key.
func (c Client) value(key string) string { return ValueOf(slices.Concat(c.Defaults, c.Settings), key) }

// defaultsBeforeKafka3 returns acks=1 and no idempotence, unless the producer's own settings rule those out.
func (c Client) defaultsBeforeKafka3() []Setting {
	idempotence := c.value(idempotenceKey)
	mayBeIdempotent := idempotence != "false" && (idempotence != "" || c.value("transactional.id") != "")
	if c.Program == Librdkafka || mayBeIdempotent {
		return nil
	}
	return []Setting{
		javaClient.defaultOf(c.File, "", "acks", "1"),
		javaClient.defaultOf(c.File, "", idempotenceKey, "false"),
	}
}

// forLab tells the client's own settings from the rest of those that the files have for the place.
func (c Client) forLab(place Place, all []Setting) LabClient {
	var own []Setting
	for _, s := range slices.Concat(c.Defaults, c.Settings) {
		if place.Has(s.Key) || slices.Contains(all, s) {
			own = append(own, s)
		}
	}
	others := slices.DeleteFunc(slices.Clone(all), func(s Setting) bool { return slices.Contains(own, s) })
	return LabClient{File: c.File, Settings: dropShadowedDefaults(own), Others: others}
}
