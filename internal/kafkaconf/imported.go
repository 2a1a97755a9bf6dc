package kafkaconf

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/internal/text"
)

// ImportFormat is the version of the folder that import writes.
const ImportFormat = 1

// The files of an import.
const (
	ClusterFile = "cluster.yaml"
	BrokersFile = "brokers.yaml"
	TopicsFile  = "topics.yaml"
	OriginFile  = "origin.yaml"
)

// ImportFiles lists them in the order in which import writes them.
var ImportFiles = []string{ClusterFile, BrokersFile, TopicsFile, OriginFile}

// MaxImportFileSize is enough for the state of about half a million partitions.
const MaxImportFileSize = 32 << 20

var releaseLine = regexp.MustCompile(`^\d{1,3}\.\d{1,3}$`)

// IsImport reports whether the folder was written by import, in any format.
func IsImport(dir string) bool {
	var head struct {
		Format int `yaml:"ackproof-import"`
	}
	data, err := readImportFile(filepath.Join(dir, ClusterFile))
	return err == nil && yaml.Unmarshal(data, &head) == nil && head.Format > 0
}

// readImport reads the folder that import writes.
func (r *reader) readImport(dir string) error {
	if !IsImport(dir) {
		return errorAt(dir, 0, "cannot be read: it is a folder with no %s from `ackproof import`; name the files in it",
			ClusterFile)
	}
	if r.config.Snapshot != nil {
		return errorAt(dir, 0,
			"an import cannot be read together with another import, or with the output of Kafka's tools")
	}
	s, err := decodeImport(dir)
	if err != nil {
		return err
	}
	if err := s.checkImport(); err != nil {
		return err
	}
	r.config.Snapshot = s
	r.snapshotIndex = r.fileIndex
	return nil
}

func decodeImport(dir string) (*Snapshot, error) {
	s := &Snapshot{}
	for _, name := range ImportFiles {
		s.Files = append(s.Files, filepath.Join(dir, name))
	}
	clusterFile, brokersFile, topicsFile, originFile := s.Files[0], s.Files[1], s.Files[2], s.Files[3]
	err := decodeImportFile(clusterFile, &s.Cluster)
	// A newer format has fields that the decoder refuses, so it is named before that error.
	if s.Cluster.Format > ImportFormat {
		return nil, errorAt(clusterFile, 0, "has format %d, and this ackproof reads format %d; use a newer ackproof",
			s.Cluster.Format, ImportFormat)
	}
	if err != nil {
		return nil, err
	}
	if err := decodeImportFile(brokersFile, &s.Brokers); err != nil {
		return nil, err
	}
	if err := decodeImportFile(topicsFile, &s.Topics); err != nil {
		return nil, err
	}
	return s, decodeImportFile(originFile, &s.Origin)
}

// checkImport refuses an import that was edited into something that no cluster reports.
func (s *Snapshot) checkImport() error {
	clusterFile, brokersFile, topicsFile, originFile := s.Files[0], s.Files[1], s.Files[2], s.Files[3]
	if len(s.Brokers) == 0 {
		return errorAt(brokersFile, 0, "lists no broker; import the cluster again")
	}
	if s.Cluster.Kafka != "" && !releaseLine.MatchString(s.Cluster.Kafka) {
		return errorAt(clusterFile, 0,
			"kafka is not a release line such as \"3.9\"; correct it, or import the cluster again")
	}
	if err := checkSnapshotValues(clusterFile, InServer, s.Cluster.Dynamic); err != nil {
		return err
	}
	listed := map[int32]bool{}
	for _, b := range s.Brokers {
		listed[b.ID] = true
		if err := checkSnapshotValues(brokersFile, InServer, b.Dynamic, b.Static, b.Default); err != nil {
			return err
		}
		if err := checkSnapshotValues(originFile, "", s.Origin.Settings[b.ID]); err != nil {
			return err
		}
	}
	for i, t := range s.Topics {
		s.Topics[i].File = topicsFile
		for _, id := range slices.Concat(t.Replicas...) {
			if !listed[id] {
				return errorAt(topicsFile, 0, "topic %s has a replica on broker %d, which %s does not list",
					t.Name, id, BrokersFile)
			}
		}
		if err := checkSnapshotValues(topicsFile, InTopic, t.Dynamic, t.Inherited); err != nil {
			return err
		}
	}
	return nil
}

func readImportFile(path string) ([]byte, error) {
	data, err := readUpTo(path, MaxImportFileSize+1)
	if err != nil {
		return nil, errorAt(path, 0, "cannot be read, so import the cluster again: %s", text.FileProblem(err))
	}
	if len(data) > MaxImportFileSize {
		return nil, errorAt(path, 0, "is larger than 32 MiB, the limit for a file of an import")
	}
	return data, nil
}

func decodeImportFile[T any](path string, into *T) error {
	data, err := readImportFile(path)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(into); err != nil {
		return errorAt(path, 0, "is not as import writes it (%v); correct it, or import the cluster again", err)
	}
	return nil
}

// checkSnapshotValues records the file of each value, and checks the numbers and booleans, which may be edited.
func checkSnapshotValues(file string, place Place, all ...Values) error {
	for _, values := range all {
		for _, s := range values.Settings() {
			definition, _ := place.Define(s.Key)
			value, err := checkValue(s, definition, file)
			if err != nil {
				return err
			}
			values[s.Key] = Value{Text: value, File: file, Line: s.Line}
		}
	}
	return nil
}
