package dist

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAJavaWithoutAReleaseFileIsAskedForItsVersion(t *testing.T) {
	for version, want := range map[string]int{"1.8": 8, "21": 21, "": 0} {
		java := filepath.Join(t.TempDir(), "java")
		script := "#!/bin/sh\necho '    java.home = /opt/jdk/jre' >&2\n" +
			"echo '    java.specification.version = " + version + "' >&2\n"
		if err := os.WriteFile(java, []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
		if home, major := javaHome(t.Context(), java); home != "/opt/jdk/jre" || major != want {
			t.Errorf("version %q: got Java %d in %s, want %d", version, major, home, want)
		}
	}
}
