package lint

import "github.com/ackproof/ackproof/internal/kafkaconf"

// checkVolatileStorage judges the storage that does not outlive a container or a pod.
func (l *fileLinter) checkVolatileStorage() {
	for _, storage := range l.config.Volatile {
		f := Finding{Rule: "volatile-storage", Risk: Loss, Fix: "keep the data on a volume from volumeClaimTemplates"}
		switch storage.Kind {
		case kafkaconf.Ephemeral:
			f.Problem = "is ephemeral, and is deleted with its pod"
			f.Fix = "use a persistent volume; for Strimzi, set type: persistent-claim"
		case kafkaconf.EmptyDir:
			f.Problem = "is an emptyDir, which is deleted with its pod"
		case kafkaconf.InMemory:
			f.Problem = "is in memory, and is lost when its container or pod stops"
			f.Fix = "keep the data on a persistent volume"
		case kafkaconf.ContainerLayer:
			f.Problem = "is on no volume, and is lost when its container restarts"
			f.Fix = "mount a volume from volumeClaimTemplates at log.dirs"
		}
		f.Problem = "the storage of " + storage.Owner + " " + f.Problem +
			": acknowledged writes are lost if that happens to every replica before one has been copied again"
		l.add(kafkaconf.Setting{Key: "storage", File: storage.File, Line: storage.Line}, f)
	}
}
