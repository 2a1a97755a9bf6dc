package dist

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/ackproof/ackproof/internal/host"
)

// fromMaven returns a folder laid out like a release. The user's own mvn resolves it, so their mirrors apply.
func fromMaven(ctx context.Context, version string, progress func(string)) (string, error) {
	return host.Cached(ctx, "kafka-"+version, func(dir string) error {
		progress(fmt.Sprintf("fetching Kafka %s through Maven (once)", version))
		err := fetchLibraries(ctx, dir, "Kafka", version, "kafka_2.13", "kafka-tools")
		if err == nil {
			_, err = jarsIn(dir)
		}
		return err
	})
}

// MirrorMakerFor is the version of MirrorMaker that a lab runs beside that version of Kafka, unless it is given one.
func MirrorMakerFor(kafka string) string {
	if AtLeast(kafka, "4.0") {
		return "4.3.1"
	}
	return LastZooKeeper
}

// MirrorMakerJars returns the class path of MirrorMaker 2, and fetches it the first time.
func MirrorMakerJars(ctx context.Context, version string) ([]string, error) {
	dir, err := host.Cached(ctx, "mirror-maker-"+version, func(dir string) error {
		return fetchLibraries(ctx, dir, "MirrorMaker", version, "connect-mirror", "connect-runtime")
	})
	return filesEndingIn(filepath.Join(dir, "libs"), ".jar"), err
}

// fetchLibraries puts some of Kafka's modules, and all that they need, in dir's folder libs.
func fetchLibraries(ctx context.Context, dir, program, version string, modules ...string) error {
	if err := os.WriteFile(filepath.Join(dir, "pom.xml"), []byte(pom(version, modules)), 0o644); err != nil {
		return err
	}
	return runMaven(ctx, dir, program+" "+version,
		"dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=libs")
}

// RemoteStoreJar returns the jar of a version's test code that holds LocalTieredStorage, and fetches it the first time.
func RemoteStoreJar(ctx context.Context, version string) (string, error) {
	classifier := "test"
	if AtLeast(version, "4.4") {
		classifier = "test-fixtures"
	}
	dir, err := host.Cached(ctx, "remote-store-"+version, func(dir string) error {
		return runMaven(ctx, dir, "the remote store for Kafka "+version, "dependency:copy", "-DoutputDirectory=.",
			"-Dartifact=org.apache.kafka:kafka-storage:"+version+":jar:"+classifier)
	})
	return filepath.Join(dir, "kafka-storage-"+version+"-"+classifier+".jar"), err
}

// BytemanJar returns the Java agent that failpoints use, and fetches it the first time.
func BytemanJar(ctx context.Context) (string, error) {
	const version = "4.0.26"
	dir, err := host.Cached(ctx, "byteman-"+version, func(dir string) error {
		return runMaven(ctx, dir, "Byteman "+version, "dependency:copy", "-DoutputDirectory=.",
			"-Dartifact=org.jboss.byteman:byteman:"+version)
	})
	return filepath.Join(dir, "byteman-"+version+".jar"), err
}

// runMaven fetches something into dir. what names it in an error.
func runMaven(ctx context.Context, dir, what string, args ...string) error {
	if _, err := exec.LookPath("mvn"); err != nil {
		return fmt.Errorf("%w: %s is not in the cache, and mvn is not on the PATH", ErrNoToolchain, what)
	}
	args = append([]string{"--batch-mode", "--quiet", "--strict-checksums"}, args...)
	cmd := exec.CommandContext(ctx, "mvn", args...)
	cmd.Dir = dir
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	first, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	return fmt.Errorf("mvn could not fetch %s; check the version and your Maven settings: %w\n%s", what, err, first)
}

// pom adds a logging back end, which Kafka's artefacts leave to the release.
func pom(version string, modules []string) string {
	var artefacts []string
	for _, module := range modules {
		artefacts = append(artefacts, "org.apache.kafka:"+module+":"+version)
	}
	if AtLeast(version, "4.0") {
		for _, name := range []string{"log4j-api", "log4j-core", "log4j-slf4j-impl"} {
			artefacts = append(artefacts, "org.apache.logging.log4j:"+name+":2.25.5")
		}
	} else {
		artefacts = append(artefacts, "org.slf4j:slf4j-reload4j:1.7.36")
	}
	var dependencies strings.Builder
	for _, artefact := range artefacts {
		parts := strings.Split(artefact, ":")
		fmt.Fprintf(&dependencies,
			"<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>\n",
			parts[0], parts[1], parts[2])
	}
	return `<project><modelVersion>4.0.0</modelVersion>
<groupId>ackproof</groupId><artifactId>kafka</artifactId><version>1</version><packaging>pom</packaging>
<dependencies>
` + dependencies.String() + "</dependencies></project>\n"
}
