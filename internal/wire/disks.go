package wire

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// DiskImage names the file behind a node's disk. The name is all that ties a loop device to its lab.
func DiskImage(lab string) string { return "ackproof-" + lab + ".img" }

var diskImage = regexp.MustCompile(`/ackproof-([0-9a-z-]+)\.img( \(deleted\))?\n$`)

// LabDisks maps each loop device of this kernel that holds a node's disk to its lab. It needs no rights.
func LabDisks() map[string]string {
	disks := map[string]string{}
	paths, _ := filepath.Glob("/sys/block/loop*/loop/backing_file") // Only a malformed pattern fails.
	for _, path := range paths {
		backing, _ := os.ReadFile(path) // The device may have been freed since it was listed.
		if found := diskImage.FindSubmatch(backing); found != nil {
			disks[filepath.Base(filepath.Dir(filepath.Dir(path)))] = string(found[1])
		}
	}
	return disks
}

// HasDisks says whether any loop device of this kernel belongs to the lab.
func HasDisks(lab string) bool { return slices.Contains(slices.Collect(maps.Values(LabDisks())), lab) }
