package feature

const noSuchLogin = "No client or broker logged in that way."

// A lab cannot stand in for these features. Saved runs hold their codes, so those must not change.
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
		Instead: "The lab had one protocol for its clients.", Risk: Listeners.Risk,
	}
	SecurityOptions = Feature{
		Code: "security-options", Name: "Further security options",
		Instead: "The lab ran with Kafka's defaults for them.", Risk: Listeners.Risk,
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
