package survey

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/internal/atomicfile"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

const (
	clusterComment = "# Written by ackproof import. " +
		`Judge it with "ackproof lint", or start a twin with "ackproof up --config".
# The Kafka version is inferred from the requests that a broker serves. The patch version is not known.
# A topic that the user may not describe is invisible, and so is not in this import.
`
	brokersComment = "# A value comes from the first of: " +
		"dynamic, the cluster's dynamic-default, static (the broker's file) and default.\n"
	topicsComment = "# replicas lists the brokers of each partition. dynamic has the topic's own settings.\n"
	originComment = "# What belongs to this installation and this moment, and so differs in a twin. " +
		"Secrets are masked.\n"
)

// CheckFolder accepts a folder that does not exist, is empty, or holds only an earlier import.
func CheckFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	earlier := kafkaconf.IsImport(dir)
	for _, entry := range entries {
		if !earlier || !slices.Contains(kafkaconf.ImportFiles, entry.Name()) {
			return fmt.Errorf("%s holds %s, which is not part of an import; "+
				"name a new or empty folder", dir, entry.Name())
		}
	}
	return nil
}

// Save writes the snapshot to a folder that CheckFolder accepts.
func Save(dir string, s *kafkaconf.Snapshot) error {
	if err := CheckFolder(dir); err != nil {
		return err
	}
	brokers, brokersErr := encode(brokersComment, s.Brokers)
	topics, topicsErr := encode(topicsComment, s.Topics)
	origin, originErr := encode(originComment, s.Origin)
	cluster, clusterErr := encode(clusterComment, s.Cluster)
	if err := errors.Join(brokersErr, topicsErr, originErr, clusterErr); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// The last file is removed first, so that a mix of two imports is never read as one.
	if err := os.Remove(filepath.Join(dir, kafkaconf.OriginFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for i, content := range [][]byte{cluster, brokers, topics, origin} {
		if err := atomicfile.Write(filepath.Join(dir, kafkaconf.ImportFiles[i]), content); err != nil {
			return err
		}
	}
	return nil
}

func encode[T any](comment string, content T) ([]byte, error) {
	out := bytes.NewBufferString(comment)
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(content), encoder.Close()); err != nil {
		return nil, err
	}
	if out.Len() > kafkaconf.MaxImportFileSize {
		return nil, errors.New("the cluster is too large to import: a file would pass 32 MiB; use lint --bootstrap")
	}
	return out.Bytes(), nil
}

// Unread says what the snapshot lacks, with one line for each reason.
func Unread(s *kafkaconf.Snapshot) []string {
	lines := slices.Clone(s.Cluster.Unread)
	for _, b := range s.Brokers {
		if b.Unread != "" {
			lines = append(lines, fmt.Sprintf("the settings of broker %d: %s", b.ID, b.Unread))
		}
	}
	var reasons []string
	topics := map[string][]string{}
	for _, t := range s.Topics {
		if t.Unread == "" {
			continue
		}
		if topics[t.Unread] == nil {
			reasons = append(reasons, t.Unread)
		}
		topics[t.Unread] = append(topics[t.Unread], t.Name)
	}
	for _, reason := range reasons {
		which := "topic " + topics[reason][0]
		if others := len(topics[reason]) - 1; others > 0 {
			which += " and " + text.Counted(others, "other topic")
		}
		lines = append(lines, fmt.Sprintf("the settings of %s: %s", which, reason))
	}
	return lines
}
