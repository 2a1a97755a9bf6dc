package dist

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var (
	releaseVersion  = regexp.MustCompile(`JAVA_VERSION="(?:1\.)?(\d+)`)
	versionProperty = regexp.MustCompile(`java\.specification\.version = (?:1\.)?(\d+)`)
	homeProperty    = regexp.MustCompile(`java\.home = (.+)`)
)

// JavaNeeded is the oldest major version of Java that runs that version of Kafka.
func JavaNeeded(kafka string) int {
	if AtLeast(kafka, "4.0") {
		return 17
	}
	return 8
}

// findJava returns the first of JAVA_HOME's and the PATH's java that is new enough for that Kafka.
func findJava(ctx context.Context, kafka string) (string, error) {
	needed := JavaNeeded(kafka)
	names := []string{"java"}
	if home := os.Getenv("JAVA_HOME"); home != "" {
		names = []string{filepath.Join(home, "bin/java"), "java"}
	}
	found := "none was found"
	for _, name := range names {
		java, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		home, major := javaHome(ctx, java)
		if major >= needed {
			return filepath.Join(home, "bin/java"), nil
		}
		found = fmt.Sprintf("%s is Java %d", java, major)
	}
	return "", fmt.Errorf("%w: Kafka %s needs Java %d or later, and %s", ErrNoToolchain, kafka, needed, found)
}

// javaHome reads the release file if there is one, because that is quicker than starting a JVM. A version manager's
// shim has none, and neither have some builds of Java 8.
func javaHome(ctx context.Context, java string) (home string, major int) {
	if resolved, err := filepath.EvalSymlinks(java); err == nil {
		home = filepath.Join(resolved, "../..")
	}
	release, _ := os.ReadFile(filepath.Join(home, "release"))
	if major := numberIn(release, releaseVersion); major > 0 {
		return home, major
	}
	settings, _ := exec.CommandContext(ctx, java, "-XshowSettings:properties", "-version").CombinedOutput()
	if found := homeProperty.FindSubmatch(settings); found != nil {
		home = strings.TrimSpace(string(found[1]))
	}
	return home, numberIn(settings, versionProperty)
}

// numberIn returns the number that the pattern captures, or 0 if it does not match.
func numberIn(text []byte, pattern *regexp.Regexp) (number int) {
	if found := pattern.FindSubmatch(text); found != nil {
		number, _ = strconv.Atoi(string(found[1])) // The patterns capture only digits.
	}
	return number
}

// filesEndingIn does not glob, because a user's folder may have brackets in its name.
func filesEndingIn(dir, suffix string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
