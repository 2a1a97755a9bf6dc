package kafkaconf

import (
	"cmp"
	"slices"
)

// StorageKind is a kind of storage that does not outlive its container or pod.
type StorageKind string

// The kinds of such storage.
const (
	Ephemeral      StorageKind = "ephemeral"
	EmptyDir       StorageKind = "emptyDir"
	InMemory       StorageKind = "memory"
	ContainerLayer StorageKind = "container" // no volume is mounted, so the data is in the container's own file system
)

// VolatileStorage is a place where the files put a server's data on storage that does not last.
type VolatileStorage struct {
	Owner string // a service, a workload or a pool
	Kind  StorageKind
	File  string
	Line  int
}

func (r *reader) addVolatile(owner string, kind StorageKind, place element) {
	storage := VolatileStorage{Owner: owner, Kind: kind, File: place.file, Line: place.line}
	if !slices.Contains(r.config.Volatile, storage) {
		r.config.Volatile = append(r.config.Volatile, storage)
	}
}

// findVolatileStorage looks at what is mounted where a server keeps its logs. A Compose container keeps its own file
// system when it restarts, and a pod's container does not.
func (r *reader) findVolatileStorage(c container, image imageRules, node Node) {
	metadata, _ := Last(node.Settings, "metadata.log.dir")
	named := cmp.Or(ValueOf(node.Settings, "log.dirs"), ValueOf(node.Settings, "log.dir"))
	dirs := Setting{Value: cmp.Or(named, image.dataDir)}.list()
	unknown := len(dirs) == 0 || named == "" && node.Partial
	for _, dir := range append(dirs, metadata.list()...) {
		m, mounted := c.mountOf(dir)
		switch {
		case mounted && m.volatile != "":
			r.addVolatile(c.name, m.volatile, m.place)
		case mounted:
		case unknown || placeholder.MatchString(dir):
			unknown = true
		case c.inPod:
			r.addVolatile(c.name, ContainerLayer, element{file: c.file, line: c.line})
		}
	}
	if unknown && c.inPod {
		r.notUnderstoodAt("the storage of "+c.name, c.file, c.line,
			"log.dirs is not known, so it may be on no persistent volume")
	}
}
