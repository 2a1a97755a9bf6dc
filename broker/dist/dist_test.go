package dist

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestVersions(t *testing.T) {
	for jar, want := range map[string]string{
		"kafka_2.13-4.4.0.jar": "4.4.0", "kafka_2.13-7.9.1-ccs.jar": "7.9.1-ccs", "kafka_2.13-4.4.0-test.jar": "",
	} {
		if got := VersionOf([]string{"/libs/kafka-clients-1.0.0.jar", "/libs/" + jar}); got != want {
			t.Errorf("%s: got %q, want %q", jar, got, want)
		}
	}
	for version, want := range map[string]bool{
		"4.0.0": true, "10.1.0": true, "3.10.0": false, "7.9.1-ccs": false, "8.0.0-ccs": true,
	} {
		if AtLeast(version, "4.0") != want {
			t.Errorf("%s is at least 4.0: got %t", version, !want)
		}
	}
}

func TestConfluentVersionsCountAsTheirKafka(t *testing.T) {
	for confluent, kafka := range map[string]string{
		"5.5.12-ccs": "2.5", "6.0.1-ce": "2.6", "6.2.15-ccs": "2.8", "7.0.0-ccs": "3.0", "8.1.0-ce": "4.1",
	} {
		if !AtLeast(confluent, kafka) || !AtLeast(kafka, confluent) {
			t.Errorf("%s does not count as Kafka %s", confluent, kafka)
		}
	}
}

func TestBadSources(t *testing.T) {
	for want, source := range map[string]Source{
		"only one of":        {Version: "4.4.0", Image: "x"},
		"all three numbers":  {Version: "4.4"},
		"is not a version":   {Version: "4.4.0</version>"},
		"needs 2.8 or later": {Version: "2.7.0"},
		"unpacked release":   {Home: t.TempDir()},
	} {
		if err := source.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", source, err, want)
		}
	}
}

func fakeJava(t *testing.T, version string) {
	home := t.TempDir()
	err := errors.Join(os.Mkdir(filepath.Join(home, "bin"), 0o755),
		os.WriteFile(filepath.Join(home, "bin/java"), nil, 0o755),
		os.WriteFile(filepath.Join(home, "release"), []byte(`JAVA_VERSION="`+version+`"`), 0o644))
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("JAVA_HOME", home)
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux runs Kafka from jars")
	}
	t.Setenv("PATH", t.TempDir())
	t.Setenv("ACKPROOF_CACHE", t.TempDir())
	for java, want := range map[string]string{
		"1.8.0_392": "is Java 8", "11.0.2": "needs Java 17 or later", "21": "mvn is not on the PATH",
	} {
		fakeJava(t, java)
		_, err := Local(t.Context(), Source{}, func(string) {})
		if !errors.Is(err, ErrNoToolchain) || !strings.Contains(err.Error(), want) {
			t.Errorf("Java %s: got %v, want %s", java, err, want)
		}
	}
}
