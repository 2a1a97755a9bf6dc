package lint

import (
	"path"
	"strings"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

const (
	logDirsKey        = "log.dirs"
	logDirKey         = "log.dir" // used only where log.dirs is not set
	metadataLogDirKey = "metadata.log.dir"
)

// checkLogDirs judges the folders that a server keeps its data in.
func (l *fileLinter) checkLogDirs(node kafkaconf.Node) {
	inContainer := node.Count > 0
	dirs := l.valueOn(node, logDirsKey)
	if !dirs.set {
		dirs = l.valueOn(node, logDirKey)
	}
	// Only a file with listeners is taken for a server's whole configuration.
	if !dirs.set && !dirs.Unresolved && !inContainer && l.valueOn(node, "listeners").set {
		l.add(l.valueOn(node, logDirsKey).Setting, Finding{
			Rule: "log-dirs", Risk: Note, Fix: "set log.dirs to a folder on a persistent disk",
			Problem: "log.dirs is not set: unless something else sets it, the data goes to /tmp/kafka-logs",
		})
	}
	for _, v := range []value{dirs, l.valueOn(node, metadataLogDirKey)} {
		if f, found := volatileDir(v.Setting, inContainer); found {
			l.add(v.Setting, f)
		}
	}
}

// volatileDir finds a folder in memory or under /tmp. The latter is only a note where a volume may be mounted on it.
func volatileDir(dirs kafkaconf.Setting, mayBeMounted bool) (Finding, bool) {
	f := Finding{Rule: "log-dirs", Risk: Loss, Fix: "move the data to a folder on a persistent disk"}
	switch {
	case anyUnder(dirs.Value, "/dev/shm") || anyUnder(dirs.Value, "/run/shm"):
		f.Problem = dirs.Key + " is in memory: a reboot empties it, and a power cut loses every replica at once"
	case anyUnder(dirs.Value, "/tmp") && mayBeMounted:
		f.Risk = Note
		f.Problem = dirs.Key + " is under /tmp: " +
			"unless a volume is mounted there, a reboot or a new container loses the data"
	case anyUnder(dirs.Value, "/tmp"):
		f.Problem = dirs.Key + " is under /tmp: " +
			"many systems empty it at boot or delete its old files, on every broker alike"
	default:
		return Finding{}, false
	}
	return f, true
}

// anyUnder reports whether one of the comma-separated folders is the parent, or is inside it.
func anyUnder(dirs, parent string) bool {
	for dir := range strings.SplitSeq(dirs, ",") {
		if strings.HasPrefix(path.Clean(strings.TrimSpace(dir))+"/", parent+"/") {
			return true
		}
	}
	return false
}
