// Package feature groups the settings of a user's files by the feature of Kafka that they configure.
package feature

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
)

// Feature is something that a group of settings configures.
type Feature struct {
	// Code is stable, and is what result.json holds.
	Code string
	Name string
	// Instead says what a run had in place of the feature.
	Instead string
	// Risk says what can go wrong when the feature's settings change.
	Risk string

	keys *regexp.Regexp
}

// A setting falls under one of these features if the lab ran without it, or with nothing like it.
var (
	tls = Feature{
		Code: "tls", Name: "TLS", Instead: "Every connection was in plain text.",
		Risk: "Clients and brokers may fail their TLS handshakes, or traffic may go unencrypted.",
		keys: regexp.MustCompile(`(^|\.)(ssl|tls)\.`),
	}
	sasl = Feature{
		Code: "sasl", Name: "SASL", Instead: "No client or broker had to log in.",
		Risk: "Clients and brokers may be unable to log in.",
		keys: regexp.MustCompile(`(^|\.)sasl\.|^delegation\.token\.`),
	}
	acls = Feature{
		Code: "acls", Name: "ACLs", Instead: "Every request was allowed.",
		Risk: "Clients may be denied what they need, or allowed what they must not do.",
		keys: regexp.MustCompile(`^(authorizer\.|super\.users$|allow\.everyone\.|` +
			`principal\.builder\.|zookeeper\.set\.acl$)`),
	}
	severalLogDirs = Feature{
		Code: "several-log-dirs", Name: "Several log directories",
		Instead: "Each broker had one, so the failure of one disk among several was not tried.",
		Risk:    paths.Risk,
	}
	paths = Feature{
		Code: "paths", Name: "Data directories", Instead: "The lab used its own disks and paths.",
		Risk: "A broker no longer finds the replicas in a directory that it does not list.",
		keys: regexp.MustCompile(`^(metadata\.|cordoned\.)?log\.dirs?$`),
	}
	volatileStorage = Feature{
		Code: "volatile-storage", Name: "Storage that does not last",
		Instead: "The lab's nodes kept their data when they restarted.",
		Risk:    "A node loses its data with its pod or container, and writes are lost if every replica does.",
		keys:    regexp.MustCompile(`^storage$`),
	}
	// Listeners are the names and addresses that a lab always replaces.
	Listeners = Feature{
		Code: "listeners", Name: "Listeners and addresses", Instead: "The lab used its own.",
		Risk: "Clients and brokers may be unable to connect.",
		keys: regexp.MustCompile(`listeners$|^(advertised|bootstrap)\.|listener\.names?$|protocol\.map$|` +
			`^security\..*protocol$|^(host\.name|port|client\.dns\.lookup|metadata\.broker\.list)$|` +
			`\.per\.ip\.overrides$`),
	}
	quorum = Feature{
		Code: "quorum", Name: "Node IDs, roles and the quorum", Instead: "The lab used its own.",
		Risk: "A node may refuse to start on its existing data, or fail to join the quorum.",
		keys: regexp.MustCompile(`^(broker|node|cluster|reserved\.broker\.max)\.id|^process\.roles$|` +
			`^zookeeper\.(connect$|metadata)|^controller\.quorum\.(voters|bootstrap|auto)`),
	}
	racks = Feature{
		Code: "racks", Name: "Rack names", Instead: "The lab assigned the racks.",
		Risk: "All the replicas of a new partition may end up in one rack.",
		keys: regexp.MustCompile(`^(broker|client)\.rack$`),
	}
	tieredStorage = Feature{
		Code: "tiered-storage", Name: "Tiered storage", Instead: "Every record stayed on the brokers' disks.",
		Risk: "Records that are only in remote storage may become unreadable.",
		keys: regexp.MustCompile(`^(remote\.(log|storage)|rsm\.config|rlmm\.config)\.`),
	}
	plugins = Feature{
		Code: "plug-ins", Name: "Plug-ins", Instead: "Only Apache Kafka's own classes were loaded.",
		Risk: "A class that is missing or fails can stop a broker or a client from starting.",
		keys: regexp.MustCompile(`\.(class|classes|class\.name|reporters|assignors|assignment\.strategy)$|` +
			`^config\.providers`),
	}
	records = Feature{
		Code: "client-identity", Name: "Serializers and client IDs",
		Instead: "The workload used its own records and IDs.",
		Risk:    "Another group ID starts from other offsets, and another serializer changes the records.",
		keys: regexp.MustCompile(`serializer$|^(client|group|group\.instance|transactional)\.id$|` +
			`^schema\.registry\.`),
	}
	environment = Feature{
		Code: "environment", Name: "Container variables and JVM options",
		Instead: "The lab started Kafka with its own.",
		Risk:    "Heap size and JVM options change how long a broker pauses, and whether it starts.",
		keys:    regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`),
	}
	other = Feature{
		Code: "other", Name: "Other settings of one installation", Instead: "The lab was not given them.",
		Risk: "ackproof does not know what this setting affects.",
	}
)

// byStatus groups the settings that were left out because of their status, whatever they configure.
var byStatus = map[history.SettingStatus]Feature{
	history.Unsupported: {
		Code: "client-settings", Name: "Client settings that ackproof's clients cannot take",
		Instead: "They used their own.",
		Risk:    "Your clients may time out, retry or commit differently.",
	},
	history.UnknownKey: {
		Code: "unknown", Name: "Settings that this Kafka does not have", Instead: "Kafka ignored them.",
		Risk: "Kafka ignores the key. It may be misspelt, or belong to a plug-in.",
	},
	history.Overridden: {
		Code: "overridden", Name: "Overridden settings", Instead: "A flag, the scenario or another line set them.",
		Risk: other.Risk,
	},
	history.Unresolved: {
		Code: "unresolved", Name: "Settings whose values are not known",
		Instead: "A placeholder or an unread file holds them.",
		Risk:    "The value is not known.",
	},
	history.Unread: {
		Code: "unread", Name: "Parts of the files that were not read", Instead: "Nothing in them was applied.",
		Risk: "It was not read, so it could hold any setting.",
	},
}

var byKey = []Feature{
	tls, sasl, acls, paths, volatileStorage, Listeners, quorum, racks, tieredStorage, plugins, records, environment,
}

// inReportOrder lists every feature, in the order in which reports show them.
func inReportOrder() []Feature {
	all := slices.Insert(slices.Clone(byKey), slices.Index(byKey, paths), severalLogDirs)
	all = append(all, notTested...)
	statuses := []history.SettingStatus{
		history.Unsupported, history.UnknownKey, history.Unresolved, history.Unread, history.Overridden,
	}
	for _, status := range statuses {
		all = append(all, byStatus[status])
	}
	return append(all, other)
}

// Of returns the features of a setting that was not applied. There is at least one, and the first is the main one.
// A listener's protocol has more, because it also turns on TLS or SASL.
func Of(setting history.Setting) []Feature {
	if feature, found := byStatus[setting.Status]; found {
		return []Feature{feature}
	}
	if setting.Feature != "" {
		for _, feature := range inReportOrder() {
			if feature.Code == setting.Feature {
				return []Feature{feature}
			}
		}
	}
	i := slices.IndexFunc(byKey, func(f Feature) bool { return f.keys.MatchString(setting.Key) })
	switch {
	case i < 0:
		return []Feature{other}
	case setting.Key == "log.dirs" && strings.Contains(strings.Trim(setting.Value, ", "), ","):
		return []Feature{severalLogDirs}
	}
	features := []Feature{byKey[i]}
	for _, protocol := range Protocols(setting.Key, setting.Value) {
		if strings.HasSuffix(protocol, "SSL") {
			features = append(features, tls)
		}
		if strings.HasPrefix(protocol, "SASL") {
			features = append(features, sasl)
		}
	}
	return features
}

// Protocols returns the security protocols that a setting names, in upper case. For a list of listeners it returns
// their names, which are their protocols unless a map says otherwise.
func Protocols(key, value string) []string {
	var protocols []string
	for item := range strings.SplitSeq(strings.ToUpper(value), ",") {
		before, after, _ := strings.Cut(item, ":")
		switch key {
		case "listener.security.protocol.map":
			protocols = append(protocols, strings.TrimSpace(after))
		case "listeners", "advertised.listeners", "security.protocol", "security.inter.broker.protocol":
			protocols = append(protocols, strings.TrimSpace(before))
		}
	}
	return slices.DeleteFunc(protocols, func(protocol string) bool { return protocol == "" })
}
