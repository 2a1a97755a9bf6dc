//go:build linux && nightly

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/broker/dist"
)

// lookAlike builds an image with Kafka's jars where a published image has them. As there, it has a user who is
// not root, a volume, a port, and a command that would do the wrong thing.
func lookAlike(t *testing.T, tag, libs, env string) string {
	kafka := localKafka(t, "")
	dir := t.TempDir()
	name := "ackproof-look-alike:" + tag
	start(t, exec.Command("sh", "-ec", `
		cd "$1"; mkdir -p "root$2" root/var/lib/kafka/data
		id=$(docker create "ackproof-kafka:$3" none); docker export "$id" | tar -x -C root; docker rm "$id"
		mv root/opt/kafka/libs jars; rmdir "root$2" 2>/dev/null || true; mv jars "root$2"
		mv root/opt/java root/opt/openjdk
		tar -C root -c . | docker import -c 'USER 1000' -c "ENV $4" -c 'EXPOSE 9092' \
			-c 'VOLUME /var/lib/kafka/data' -c 'ENTRYPOINT ["/missing"]' -c 'CMD ["/etc/kafka/docker/run"]' - "$5"`,
		"sh", dir, libs, kafka.Version+"-"+kafka.Key, env, name)).wantExit(0)
	return name
}

func TestLongImages(t *testing.T) {
	newLab(t, "docker")
	removeNewImages(t)
	layouts := map[string]struct{ libs, env string }{
		"apache": {"/opt/kafka/libs", "JAVA_HOME=/opt/openjdk"},
		"cp":     {"/usr/share/java/kafka", "PATH=/opt/openjdk/bin:/usr/bin"},
	}
	for tag, layout := range layouts {
		t.Run(tag, func(t *testing.T) {
			image := lookAlike(t, tag, layout.libs, layout.env)
			demo := ackproof("run", "--json", "--out", t.TempDir(), "--image", image)
			demo.Env = append(os.Environ(), "ACKPROOF_CACHE="+t.TempDir())
			r := start(t, demo).wantExit(0).result()
			wantDemo(t, r)
			if r.Scenarios[0].Kafka != dist.DefaultVersion {
				t.Errorf("the image's Kafka was taken for %q", r.Scenarios[0].Kafka)
			}
		})
	}
}

func cloneSource(t *testing.T) string {
	clone := t.TempDir()
	const script = `cd ..
		tar -c --exclude=./.git --exclude=./bin --exclude=./dist --exclude=./ackproof-out . | tar -x -C "$1"`
	start(t, exec.Command("sh", "-ec", script, "sh", clone)).wantExit(0)
	return clone
}

// go install links dynamically, so the agent must take its loader and libraries into the containers.
func TestLongGoInstallFromADeletedClone(t *testing.T) {
	newLab(t, "docker")
	removeNewImages(t)
	clone := cloneSource(t)
	bin := t.TempDir()
	install := inDir(clone, exec.Command("go", "install", "./cmd/ackproof"))
	install.Env = append(os.Environ(), "GOBIN="+bin, "CGO_ENABLED=1")
	start(t, install).wantExit(0)
	must(t, os.RemoveAll(clone))
	demo := inDir(t.TempDir(), exec.Command(filepath.Join(bin, "ackproof"), "run", "--json", "--runtime", "docker"))
	wantDemo(t, start(t, demo).wantExit(0).result())
}

func TestLongKafkaHome(t *testing.T) {
	on := anyRuntime(t)
	kafka := localKafka(t, "")
	if on == "docker" {
		removeNewImages(t)
	}
	home := filepath.Join(t.TempDir(), "my kafka [2.13]")
	must(t, os.CopyFS(filepath.Join(home, "libs"), os.DirFS(filepath.Dir(kafka.Jars[0]))))
	t.Setenv("ACKPROOF_CACHE", t.TempDir())
	r, _ := run(t, 0, on, "--kafka-home", home)
	wantDemo(t, r)
}

// removeNewImages removes, when the test ends, the images that were built during it.
func removeNewImages(t *testing.T) {
	needProgram(t, "docker")
	list := func() []string {
		output, _ := exec.Command("docker", "images", "--format", "{{.Repository}}:{{.Tag}}",
			"--filter", "reference=ackproof-*", "--filter", "reference=ackproof.localhost/*").Output()
		return strings.Fields(string(output))
	}
	before := list()
	t.Cleanup(func() {
		for _, image := range list() { // The newest is first, so each goes before its parent.
			if !slices.Contains(before, image) {
				_ = exec.Command("docker", "rmi", image).Run()
			}
		}
	})
}

func TestLongAnotherModuleImportsIt(t *testing.T) {
	on := anyRuntime(t)
	source, err := filepath.Abs("..")
	must(t, err)
	module := filepath.Dir(writeFile(t, "app_test.go", `package app
import ("testing"; "github.com/ackproof/ackproof")
func TestFromAnotherModule(t *testing.T) {
	results := ackproof.Run(t, "demo", ackproof.Options{Kafka: ackproof.Kafka{Runtime: "`+on+`", Required: true}})
	t.Log("control lost writes:", results[0].Anomalies["lost-write"] > 0)
}`))
	output := start(t, inDir(module, exec.Command("sh", "-ec", `go mod init example.com/app
		go mod edit -require github.com/ackproof/ackproof@v0.0.0 -replace "github.com/ackproof/ackproof=$1"
		cp "$1/go.sum" .; go test -mod=mod -v .`, "sh", source))).wantExit(0).output()
	if !strings.Contains(output, "control lost writes: true") {
		t.Errorf("the demo did not run:\n%s", output)
	}
}
