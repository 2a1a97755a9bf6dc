package nemesis

import "github.com/ackproof/ackproof/internal/trait"

// Kind declares one kind of fault.
type Kind struct {
	Name string
	// New returns the fault with its default settings.
	New func() Fault
	// Needs is nil if the fault works wherever Kafka runs.
	Needs *Facility
	// Requests faults act on the clients' connections, and Group faults on ackproof's own consumer group.
	Requests, Group bool
	// Upgrade faults need a second version of Kafka.
	Upgrade bool
	// Instant faults are over when their step is, and need no heal.
	Instant bool
	// Traits is what the scenario parser, the drill and the search need to know of the fault.
	Traits trait.Set
}

// Kinds lists every kind of fault.
func Kinds() []Kind {
	return []Kind{
		killKind,
		stopKind,
		pauseKind,
		bounceKind,
		rollingRestartKind,

		partitionKind,
		oneWayKind,
		isolateKind,
		splitKind,
		bridgeKind,
		cutLinkKind,
		dropKind,
		packetLossKind,
		delayKind,
		bandwidthKind,

		dropReplyKind,
		holdRequestKind,

		diskStallKind,
		diskSlowKind,
		diskFullKind,
		diskErrorKind,
		powerLossKind,
		wipeKind,
		failpointKind,
		moveReplicaKind,
		remoteStallKind,
		remoteErrorKind,

		rotateCertificatesKind,
		expireCertificateKind,
		rotatePasswordKind,

		rackOutageKind,
		quorumLossKind,
		electKind,
		reassignKind,
		addPartitionsKind,

		upgradeKind,
		rollbackKind,
		finalizeKind,
		migrateKind,

		memberCrashKind,
		memberLeaveKind,
		appKillKind,
		appPauseKind,
	}
}

// KindNamed returns the kind of that name.
func KindNamed(name string) (Kind, bool) {
	for _, kind := range Kinds() {
		if kind.Name == name {
			return kind, true
		}
	}
	return Kind{}, false
}

// choices lists the settings from which `ackproof explore` draws a fault. All of them do the same harm.
// With no settings, the only choice is the fault's defaults.
func choices(harm trait.Harm, settings ...Fault) []trait.Choice {
	if len(settings) == 0 {
		return []trait.Choice{{Harm: harm}}
	}
	var all []trait.Choice
	for _, fault := range settings {
		all = append(all, trait.Choice{Settings: fault, Harm: harm})
	}
	return all
}

// onAnyCluster is choices for a fault that can take hold on any cluster.
func onAnyCluster(harm trait.Harm, settings ...Fault) func(trait.Setup) []trait.Choice {
	return func(trait.Setup) []trait.Choice { return choices(harm, settings...) }
}
