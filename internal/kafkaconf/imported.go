package kafkaconf

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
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

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && path != StandardInput
}

// readImport reads the folder that import writes.
func (r *reader) readImport(dir string) error {
	if !IsImport(dir) {
		return errorAt(dir, 0, "cannot be read: it is a folder with no %s from `ackproof import`; name the files in it", ClusterFile)
	}
	if r.config.Snapshot != nil {
		return errorAt(dir, 0, "an import cannot be read together with another import, or with the output of Kafka's tools")
	}
	s := &Snapshot{}
	for _, name := range []string{ClusterFile, BrokersFile, TopicsFile, OriginFile} {
		s.Files = append(s.Files, filepath.Join(dir, name))
	}
	clusterFile, brokersFile, topicsFile, originFile := s.Files[0], s.Files[1], s.Files[2], s.Files[3]
	err := decodeImportFile(clusterFile, &s.Cluster)
	if s.Cluster.Format > ImportFormat {
		return errorAt(clusterFile, 0, "has format %d, and this ackproof reads format %d; use a newer ackproof", s.Cluster.Format, ImportFormat)
	}
	if err != nil {
		return err
	}
	if err := decodeImportFile(brokersFile, &s.Brokers); err != nil {
		return err
	}
	if err := decodeImportFile(topicsFile, &s.Topics); err != nil {
		return err
	}
	if err := decodeImportFile(originFile, &s.Origin); err != nil {
		return err
	}
	if len(s.Brokers) == 0 {
		return errorAt(brokersFile, 0, "lists no broker; import the cluster again")
	}
	if s.Cluster.Kafka != "" && !releaseLine.MatchString(s.Cluster.Kafka) {
		return errorAt(clusterFile, 0, "kafka is not a release line such as \"3.9\"; correct it, or import the cluster again")
	}
	if err := settleValues(clusterFile, InServer, s.Cluster.Dynamic); err != nil {
		return err
	}
	listed := map[int32]bool{}
	for _, b := range s.Brokers {
		listed[b.ID] = true
		if err := settleValues(brokersFile, InServer, b.Dynamic, b.Static, b.Default); err != nil {
			return err
		}
		if err := settleValues(originFile, "", s.Origin.Settings[b.ID]); err != nil {
			return err
		}
	}
	for i, t := range s.Topics {
		s.Topics[i].File = topicsFile
		for _, id := range slices.Concat(t.Replicas...) {
			if !listed[id] {
				return errorAt(topicsFile, 0, "topic %s has a replica on broker %d, which %s does not list", t.Name, id, BrokersFile)
			}
		}
		if err := settleValues(topicsFile, InTopic, t.Dynamic, t.Inherited); err != nil {
			return err
		}
	}
	r.config.Snapshot, r.snapshotRank = s, r.rank
	return nil
}

func readImportFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, errorAt(path, 0, "cannot be read: %v; import the cluster again", pathErr.Err)
	}
	defer file.Close() //nolint:errcheck // only read from
	data, err := io.ReadAll(io.LimitReader(file, MaxImportFileSize+1))
	if err != nil {
		return nil, errorAt(path, 0, "cannot be read: %v", err)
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

// settleValues records the file of each value, and checks the numbers and booleans, which a user may have edited.
func settleValues(file string, place Place, all ...Values) error {
	for _, values := range all {
		for _, s := range values.Settings() {
			definition, _ := place.Define(s.Key)
			value, wanted := canonical(s, definition)
			if wanted != "" {
				return errorAt(file, s.Line, "%s is %+.60q, which Kafka refuses; it takes %s", s.Key, s.Shown(), wanted)
			}
			values[s.Key] = Value{Text: value, File: file, Line: s.Line}
		}
	}
	return nil
}
