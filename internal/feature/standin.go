package feature

import (
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
)

// Saved runs hold these words as a setting's reason, and reports group settings by them, so they must not change.
const (
	standInPrefix   = "the lab stands in for it with its own "
	notTestedPrefix = "not tested: "
	// OwnListeners is the reason for a list of listeners whose protocols are accounted for elsewhere.
	OwnListeners = "the lab has its own listener names and addresses"
)

// StandIn is the reason for a setting whose feature the lab runs with something of its own, such as "certificates".
func StandIn(what string) string { return standInPrefix + what }

// StoodIn reports whether the lab ran the setting's feature with a value of its own. The feature was then not left
// out, but a change to the value cannot be tried.
func StoodIn(s history.Setting) bool {
	return s.Status == history.Replaced && strings.HasPrefix(s.Why, standInPrefix)
}

// NotTested is the reason for a setting of a feature that no lab can stand in for.
func (f Feature) NotTested() string { return notTestedPrefix + f.Name }

const noSuchLogin = "No client or broker logged in that way."

// A lab cannot stand in for these features. Their names are part of saved reasons, so they must not change.
var (
	Kerberos         = Feature{Code: "kerberos", Name: "Kerberos", Instead: noSuchLogin, Risk: sasl.Risk}
	OAuth            = Feature{Code: "oauthbearer", Name: "OAUTHBEARER", Instead: noSuchLogin, Risk: sasl.Risk}
	CloudIAM         = Feature{Code: "cloud-iam", Name: "A cloud's IAM", Instead: noSuchLogin, Risk: sasl.Risk}
	DelegationTokens = Feature{
		Code: "delegation-tokens", Name: "Delegation tokens", Instead: noSuchLogin, Risk: sasl.Risk,
	}
	OtherMechanisms = Feature{
		Code: "other-mechanisms", Name: "Other login mechanisms", Risk: sasl.Risk,
		Instead: "Each listener had at most one, and the controllers' was PLAIN.",
	}
	CallbackHandlers = Feature{
		Code: "callback-handlers", Name: "Custom callback handlers and login classes",
		Instead: plugins.Instead, Risk: sasl.Risk,
	}
	PrincipalBuilder = Feature{
		Code: "principal-builder", Name: "Custom principal builders and mapping rules",
		Instead: "Kafka named the lab's users by its defaults.", Risk: acls.Risk,
	}
	CustomAuthorizer = Feature{
		Code: "custom-authorizer", Name: "A custom authorizer", Instead: plugins.Instead, Risk: acls.Risk,
	}
	AnonymousACLs = Feature{
		Code: "anonymous-acls", Name: "ACLs where clients have no name", Instead: acls.Instead, Risk: acls.Risk,
	}
	Reauthentication = Feature{
		Code: "re-authentication", Name: "Re-authentication", Instead: "No session expired.", Risk: sasl.Risk,
	}
	ZooKeeperSecurity = Feature{
		Code: "zookeeper-security", Name: "ZooKeeper's own security",
		Instead: "No connection to ZooKeeper was encrypted or had to log in.",
		Risk:    "Brokers may be unable to connect to ZooKeeper.",
	}
	OtherListeners = Feature{
		Code: "other-listeners", Name: "Other listeners with other protocols",
		Instead: "The lab had one protocol for its clients.", Risk: listeners.Risk,
	}
	SecurityOptions = Feature{
		Code: "security-options", Name: "Further security options",
		Instead: "The lab ran with Kafka's defaults for them.", Risk: listeners.Risk,
	}
	MetadataLogDir = Feature{
		Code: "metadata-log-dir", Name: "A separate metadata log directory",
		Instead: "The lab chose where the metadata log was.", Risk: "A node may not find its metadata log.",
	}
	MoreLogDirs = Feature{
		Code: "more-log-dirs", Name: "More log directories than the lab had",
		Instead: "A lab's broker has at most 8, and a flag or the scenario may give it fewer.", Risk: paths.Risk,
	}
	RemoteStoragePlugin = Feature{
		Code: "remote-storage-plug-in", Name: "Your remote storage plug-in",
		Instead: "The lab offloaded segments with Kafka's LocalTieredStorage.", Risk: tieredStorage.Risk,
	}
	TieredCompacted = Feature{
		Code: "tiered-compacted", Name: "Tiered storage with a compacted topic",
		Instead: "Kafka does not offload a compacted topic, so its records stayed on the brokers' disks.",
		Risk:    tieredStorage.Risk,
	}
	TieredOptions = Feature{
		Code: "tiered-options", Name: "A topic's own remote storage options",
		Instead: "The lab offloaded every topic that is not compacted.", Risk: tieredStorage.Risk,
	}
)

var notTested = []Feature{
	Kerberos, OAuth, CloudIAM, DelegationTokens, OtherMechanisms, CallbackHandlers, PrincipalBuilder, CustomAuthorizer,
	AnonymousACLs, Reauthentication, ZooKeeperSecurity, OtherListeners, SecurityOptions, MetadataLogDir, MoreLogDirs,
	RemoteStoragePlugin, TieredCompacted, TieredOptions,
}

// OfMechanism returns the feature of a SASL mechanism that a lab did not run.
func OfMechanism(mechanism string) Feature {
	switch mechanism {
	case "GSSAPI":
		return Kerberos
	case "OAUTHBEARER":
		return OAuth
	case "AWS_MSK_IAM":
		return CloudIAM
	}
	return OtherMechanisms
}

// byReason finds the feature that a setting's reason names.
func byReason(why string) (Feature, bool) {
	if why == OwnListeners {
		return listeners, true
	}
	i := slices.IndexFunc(notTested, func(f Feature) bool { return f.NotTested() == why })
	if i < 0 {
		return Feature{}, false
	}
	return notTested[i], true
}

// Offloads reports whether a topic has tiered storage.
func Offloads(topic history.Topic) bool { return topic.Config["remote.storage.enable"] == "true" }
