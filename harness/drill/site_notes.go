package drill

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/internal/failover"
	"github.com/ackproof/ackproof/internal/atomicfile"
	"github.com/ackproof/ackproof/internal/clientauth"
	localhost "github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/site"
)

const siteNoteVersion = 1

// siteNote is a file in the cache that says how to remove what a site drill made on existing clusters.
// It is written before anything is made, and holds no secret.
type siteNote struct {
	Version int `json:"version"`
	// Owner identifies the drill's process, as a lab's ID does.
	Owner   string       `json:"owner"`
	ID      string       `json:"id"`
	Primary notedCluster `json:"primary"`
	Standby notedCluster `json:"standby"`

	path string
}

type notedCluster struct {
	ClusterID     string   `json:"cluster_id"`
	Bootstrap     []string `json:"bootstrap"`
	CommandConfig string   `json:"command_config,omitempty"`
}

func notesFolder() (string, error) {
	cache, err := localhost.CacheDir()
	return filepath.Join(cache, "site-drills"), err
}

func leaveNote(id string, sites *existingSites) (siteNote, error) {
	noted := func(c *existingCluster) notedCluster {
		return notedCluster{ClusterID: c.id, Bootstrap: c.Bootstrap, CommandConfig: c.Login.File}
	}
	folder, err := notesFolder()
	if err != nil {
		return siteNote{}, err
	}
	note := siteNote{
		Version: siteNoteVersion, Owner: localhost.NewLabID(), ID: id,
		Primary: noted(sites.primary), Standby: noted(sites.standby), path: filepath.Join(folder, id+".json"),
	}
	content, err := json.Marshal(note)
	if err := errors.Join(err, os.MkdirAll(folder, 0o700)); err != nil {
		return siteNote{}, err
	}
	return note, atomicfile.Write(note.path, content)
}

func (n siteNote) remove() error { return os.Remove(n.path) }

// CleanSites removes the topics and groups of the site drills that died on this machine. It says what it does.
func CleanSites(ctx context.Context, say func(string)) (err error) {
	folder, err := notesFolder()
	if err != nil {
		return err
	}
	entries, _ := os.ReadDir(folder) // Without the folder, there has been no such drill.
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if filepath.Ext(path) != ".json" {
			continue
		}
		if failure := cleanAfter(ctx, path, say); failure != nil {
			err = errors.Join(err, fmt.Errorf("%w: %w; if its clusters are gone, delete %s",
				broker.ErrLeftovers, failure, path))
		}
	}
	return err
}

func cleanAfter(ctx context.Context, path string, say func(string)) error {
	note := siteNote{path: path}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// An ID that is too short would match the names of other topics.
	if json.Unmarshal(content, &note) != nil || note.Version != siteNoteVersion || !failover.IsID(note.ID) {
		return errors.New("the note of a site drill is damaged, or is from a newer ackproof")
	}
	switch localhost.OwnerOf(note.Owner) {
	case localhost.OwnerAlive:
		say("left alone: the site drill " + note.ID + ", which is running")
		return nil
	case localhost.OwnerElsewhere:
		say("left alone: the site drill " + note.ID + ", which was started from another machine; run clean there")
		return nil
	}

	say("removing the topics and groups of the site drill " + note.ID)
	primary, primaryErr := note.Primary.reach(ctx, site.Primary)
	standby, standbyErr := note.Standby.reach(ctx, site.Standby)
	if err := errors.Join(primaryErr, standbyErr); err != nil {
		return err
	}
	proof, err := failover.Remove(ctx, note.ID, primary, standby)
	if err != nil {
		return err
	}
	say(proof)
	return note.remove()
}

// reach checks that the addresses still lead to the cluster that was drilled.
func (n notedCluster) reach(ctx context.Context, name string) (failover.Cluster, error) {
	login, err := clientauth.Read(n.CommandConfig)
	if err != nil {
		return failover.Cluster{}, err
	}
	c, err := Target{Bootstrap: n.Bootstrap, Login: login}.connect(ctx)
	if err != nil {
		return failover.Cluster{}, err
	}
	defer c.close()
	if c.id != n.ClusterID {
		return failover.Cluster{}, fmt.Errorf("%s now leads to another cluster", strings.Join(n.Bootstrap, ","))
	}
	return c.asSite(name), nil
}
