package feature

import (
	"regexp"
	"slices"
)

// risks says what a change to a setting that a lab applies can cost. The first pattern that matches wins.
var risks = []struct {
	keys *regexp.Regexp
	text string
}{
	{regexp.MustCompile(`security\..*protocol|(^|\.)(ssl|sasl)\.`),
		"Clients and brokers may be unable to connect. The lab had its own certificates and passwords."},
	{regexp.MustCompile(`^(authorizer|allow\.everyone)\.`), acls.Risk + " The lab had its own users and ACLs."},
	{regexp.MustCompile(`^remote\.log\.`), tieredStorage.Risk + " The lab had its own remote store."},
	{regexp.MustCompile(`min\.insync\.replicas$`),
		"A lower value lets fewer replicas acknowledge a write. A higher one refuses writes sooner."},
	{
		regexp.MustCompile(`^unclean\.leader\.`),
		"An unclean election drops the acknowledged writes that the new leader lacks.",
	},
	{regexp.MustCompile(`replication\.factor$|min\.isr$`),
		"It decides how many brokers may fail. Existing topics keep their replicas."},
	{regexp.MustCompile(`acks$`), "With less than acks=all, a change of leader can lose acknowledged writes."},
	{regexp.MustCompile(`idempotence$|^retries$|^max\.in\.flight`), "A retry may duplicate or reorder records."},
	{regexp.MustCompile(`auto\.commit|^auto\.offset\.reset$`), "A consumer may skip records or process them twice."},
	{regexp.MustCompile(`retention|cleanup\.policy$|cleaner\.|compaction\.|segment\.|^log\.roll\.`),
		"Records or offsets may be deleted sooner, or disks may fill. A run is too short to show most of that."},
	{regexp.MustCompile(`(^|\.)flush\.`), "It trades latency against what a power loss can take."},
	{regexp.MustCompile(`^(auto\.create\.topics|delete\.topic)\.enable$|^num\.partitions$`),
		"It changes how topics are created or deleted, which a run does not exercise."},
	{regexp.MustCompile(`message\.(max\.)?bytes$|request\.(size|max\.bytes)$`),
		"Large records may be refused. A run writes only small ones."},
	{regexp.MustCompile(`^(linger|batch|compression)\.|threads|fetchers$|\.bytes$|^queued\.`),
		"Throughput, latency and memory use may change."},
	{
		regexp.MustCompile(`\.(ms|seconds)$`),
		"A longer time slows recovery, and a shorter one takes a pause for a failure.",
	},
}

// RiskOfApplied says what can go wrong when a setting that the lab applies is changed.
func RiskOfApplied(key string) string {
	for _, risk := range risks {
		if risk.keys.MatchString(key) {
			return risk.text
		}
	}
	return other.Risk
}

var (
	securityProtocols = []string{"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"}
	// plainWord does not match a placeholder or a masked value, whose real value is unknown.
	plainWord = regexp.MustCompile(`^[A-Z][A-Z0-9_ -]*$`)
)

// Refusal says why Kafka would refuse a setting that no lab is given. It is empty if no reason is known.
func Refusal(key, value string) string {
	if key == "listeners" || key == "advertised.listeners" { // A listener may have any name.
		return ""
	}
	for _, protocol := range Protocols(key, value) {
		if plainWord.MatchString(protocol) && !slices.Contains(securityProtocols, protocol) {
			return "Kafka would refuse " + protocol +
				": a security protocol is PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL."
		}
	}
	return ""
}
