package kernel

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// formatted are the files that formatting writes. Newer versions of Kafka keep the bootstrap checkpoint in the
// folder of the metadata log.
var formatted = []string{
	"meta.properties",
	"bootstrap.checkpoint",
	"__cluster_metadata-0/00000000000000000000-0000000000.checkpoint",
}

// wipe keeps what formatting wrote, so that the node comes back under its old identity and feature levels.
func (d *Disk) wipe() error {
	return errors.Join(removeAllBut(d.data(), formatted), d.Sync())
}

// removeAllBut empties a folder, apart from the files at the kept paths below it.
func removeAllBut(dir string, kept []string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		var keptInside []string
		for _, name := range kept {
			inside, found := strings.CutPrefix(name, entry.Name()+"/")
			_, statErr := os.Stat(filepath.Join(path, inside))
			if found && statErr == nil {
				keptInside = append(keptInside, inside)
			}
		}
		switch {
		case keptInside != nil:
			err = errors.Join(err, removeAllBut(path, keptInside))
		case !slices.Contains(kept, entry.Name()):
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
