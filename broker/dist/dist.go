// Package dist finds real Apache Kafka on this machine: its jars, and a Java that can run them.
package dist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/kafkaversion"
)

// DefaultVersion is the Kafka that runs when none is named.
const DefaultVersion = "4.4.0"

// The lab can run KRaft from FirstKRaft on. LastZooKeeper is the newest Kafka that can use ZooKeeper, and the default
// in that mode.
const (
	FirstKRaft    = "3.3"
	LastZooKeeper = "3.9.2"
)

// ErrNoToolchain means that this machine lacks the Maven or the Java to run Kafka from jars. An image still works.
var ErrNoToolchain = errors.New("no toolchain for Kafka's jars")

// Source says where Kafka comes from. At most one field is set.
type Source struct {
	Version string
	Home    string
	Image   string
}

// Release is the version that the source asks for, or else the default.
func (s Source) Release() string { return cmp.Or(s.Version, DefaultVersion) }

// ReleaseIsKnown is false for an image or a folder, whose version shows only once it has been opened.
func (s Source) ReleaseIsKnown() bool { return s.Image == "" && s.Home == "" }

// Flag is the source as a command line that works from any folder.
func (s Source) Flag() []string {
	switch {
	case s.Image != "":
		return []string{"--image", s.Image}
	case s.Home != "":
		home, _ := filepath.Abs(s.Home) // It fails only if the current folder is gone.
		return []string{"--kafka-home", home}
	}
	return []string{"--kafka", s.Release()}
}

var versionShape = regexp.MustCompile(`^\d{1,2}\.\d{1,2}\.\d{1,3}(-[0-9A-Za-z.]+)?$`)

// Validate refuses a source that cannot work, without fetching anything.
func (s Source) Validate() error {
	fields := slices.DeleteFunc([]string{s.Version, s.Home, s.Image}, func(field string) bool { return field == "" })
	if len(fields) > 1 {
		return errors.New("give only one of --kafka, --kafka-home and --image")
	}
	if !versionShape.MatchString(s.Release()) {
		return fmt.Errorf("--kafka %q is not a version; write all three numbers, as in %s", s.Version, DefaultVersion)
	}
	if !AtLeast(s.Release(), "2.8") {
		return fmt.Errorf("--kafka %s is too old: the lab needs 2.8 or later", s.Version)
	}
	if s.Home != "" {
		_, err := jarsIn(s.Home)
		return err
	}
	return nil
}

// Kafka is a Kafka that a node can start. Its paths are as the node sees them.
type Kafka struct {
	Version string
	Java    string
	Jars    []string
	// Key changes when Java or a jar does. What is derived from them is cached under it.
	Key string
}

// Local returns Kafka as files on this machine, and fetches it through Maven the first time.
func Local(ctx context.Context, source Source, progress func(string)) (Kafka, error) {
	if runtime.GOOS != "linux" {
		return Kafka{}, fmt.Errorf("%w: nodes need a Linux Java", ErrNoToolchain)
	}
	home, version := source.Home, source.Release()
	if home != "" {
		jars, err := jarsIn(home)
		if err != nil {
			return Kafka{}, err
		}
		version = VersionOf(jars)
	}
	java, err := findJava(ctx, version)
	if err != nil {
		return Kafka{}, err
	}
	if home == "" {
		return ForJava(ctx, version, java, progress)
	}
	return installation(home, version, java)
}

// ForJava fetches a version of Kafka that is to run on a Java that the nodes already have, so it works on any system.
func ForJava(ctx context.Context, version, java string, progress func(string)) (Kafka, error) {
	home, err := fromMaven(ctx, version, progress)
	if err != nil {
		return Kafka{}, err
	}
	return installation(home, version, java)
}

func installation(home, version, java string) (Kafka, error) {
	jars, err := jarsIn(home)
	modules := filepath.Join(java, "../../lib/modules")
	key := host.FileKey(append(jars, java, modules)...)
	return Kafka{Version: version, Java: java, Jars: jars, Key: key}, err
}

func jarsIn(home string) ([]string, error) {
	libs, err := filepath.Abs(filepath.Join(home, "libs"))
	if err != nil {
		return nil, err
	}
	jars := filesEndingIn(libs, ".jar")
	if VersionOf(jars) == "" {
		return nil, fmt.Errorf("%s has no libs/kafka_2.*.jar; name the folder of an unpacked release "+
			"(for your own build, run ./gradlew releaseTarGz and unpack that)", home)
	}
	return jars, nil
}

var coreJar = regexp.MustCompile(`^kafka_2\.\d+-(\d+\.\d+\.\d+(-SNAPSHOT|-ccs|-ce|-rc\d+)?)\.jar$`)

// VersionOf reads Kafka's version from the name of its core jar.
func VersionOf(jars []string) string {
	for _, jar := range jars {
		if found := coreJar.FindStringSubmatch(filepath.Base(jar)); found != nil {
			return found[1]
		}
	}
	return ""
}

// AtLeast compares the first two numbers of two versions. A version of Confluent's counts as the Kafka that it holds.
func AtLeast(version, minimum string) bool {
	return slices.Compare(kafkaversion.MajorMinor(version), kafkaversion.MajorMinor(minimum)) >= 0
}
