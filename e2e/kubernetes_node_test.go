//go:build linux

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"text/template"
	"time"

	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/text"
)

// kubernetes is a real one-node Kubernetes, in namespaces of its own. It has ackproof's image, which holds Kafka too.
type kubernetes struct {
	dir, tools string
	node       *process
}

func newKubernetes(t *testing.T) *kubernetes {
	needRuntime(t, "namespace")
	for _, program := range []string{"containerd", "ctr", "runc", "iptables", "ip", "nsenter", "openssl"} {
		needProgram(t, program)
	}
	k := &kubernetes{dir: t.TempDir(), tools: kubernetesTools(t)}
	script, err := filepath.Abs("testdata/kubernetes/node.sh")
	must(t, err)

	cmd := exec.Command(k.tools+"/bin/catatonit", "--", script, k.tools,
		newCgroup(t), k.pauseImage(t), buildImage(t, k.tools))
	cmd.Dir = k.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:   syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS,
		Unshareflags: syscall.CLONE_NEWNS,
		Pdeathsig:    syscall.SIGKILL,
	}
	k.node = start(t, cmd)
	k.node.awaitOutput("ready")
	return k
}

func kubernetesTools(t testing.TB) string {
	dir, err := host.Cached(t.Context(), "kubernetes-1.34.3", func(dir string) error {
		needProgram(t, "micromamba")
		shell(t, text.Shell("../.ci/install-kubernetes", dir))
		return nil
	})
	must(t, err)
	return dir
}

// newCgroup makes the cgroup below which the pods run, in every hierarchy.
func newCgroup(t testing.TB) string {
	const root = "/sys/fs/cgroup"
	name := fmt.Sprint("ackproof-test-", os.Getpid())
	parents, _ := filepath.Glob(root + "/*/tasks")
	if parents == nil { // With cgroup v2 there is one hierarchy.
		parents = []string{root + "/tasks"}
	}
	for _, parent := range parents {
		dir := filepath.Join(filepath.Dir(parent), name)
		must(t, os.MkdirAll(dir, 0o755))
		t.Cleanup(func() { eventually(t, time.Minute, func() error { return removeCgroup(dir) }) })
	}
	for _, file := range []string{"cpuset.cpus", "cpuset.mems"} { // A new cpuset of cgroup v1 is empty.
		if all, err := os.ReadFile(root + "/cpuset/" + file); err == nil {
			must(t, os.WriteFile(filepath.Join(root, "cpuset", name, file), all, 0o644))
		}
	}
	return name
}

func removeCgroup(root string) error {
	var dirs []string
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			dirs = append(dirs, path)
		}
		return nil
	})
	for _, dir := range slices.Backward(dirs) {
		if err := syscall.Rmdir(dir); err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
	}
	return nil
}

// buildImage makes the image that `make image` does.
func buildImage(t testing.TB, tools string) string {
	archive := filepath.Join(t.TempDir(), "image.tar")
	shell(t, "PATH="+tools+"/bin:$PATH "+text.Shell("go", "run", "../internal/rootfs/mkimage", binary, archive))
	return archive
}

// pauseImage holds the one static program that keeps a pod's namespaces open.
func (k *kubernetes) pauseImage(t testing.TB) string {
	const script = `cd %s; tar -cf layer.tar -C %s/bin catatonit
echo '{"architecture":"'$(go env GOARCH)'","os":"linux","config":{"Entrypoint":["/catatonit","-P"]},
  "rootfs":{"type":"layers","diff_ids":["sha256:'$(sha256sum layer.tar | cut -c-64)'"]}}' >config.json
echo '[{"Config":"config.json","RepoTags":["ackproof.localhost/pause:local"],"Layers":["layer.tar"]}]' >manifest.json
tar -cf pause.tar manifest.json config.json layer.tar`
	dir := t.TempDir()
	shell(t, fmt.Sprintf(script, dir, k.tools))
	return dir + "/pause.tar"
}

// command runs a program in the node's network, with the cluster's DNS and with kubectl. It keeps its PID.
func (k *kubernetes) command(args ...string) *exec.Cmd {
	enter := []string{
		"-t", strconv.Itoa(k.node.Process.Pid), "-n", "unshare", "--mount",
		"sh", "-ec", `mount --bind "$0" /etc/resolv.conf; exec "$@"`, k.dir + "/resolv.conf",
	}
	cmd := exec.Command("nsenter", append(enter, args...)...)
	cmd.Env = append(os.Environ(), "PATH="+k.tools+"/bin:"+os.Getenv("PATH"),
		"KUBECONFIG="+k.dir+"/admin.conf", "KUBECACHEDIR="+k.dir+"/cache", "NO_PROXY=*", "no_proxy=*")
	return cmd
}

func (k *kubernetes) try(input string, args ...string) (string, error) {
	cmd := k.command(append([]string{"kubectl"}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %v: %w\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output)), err
}

// kubectl runs as the cluster's administrator.
func (k *kubernetes) kubectl(t testing.TB, args ...string) string {
	t.Helper()
	output, err := k.try("", args...)
	must(t, err)
	return output
}

func (k *kubernetes) apply(t testing.TB, manifest string) {
	t.Helper()
	_, err := k.try(manifest, "apply", "--filename=-")
	must(t, err)
}

// statefulSet is Kafka on Kubernetes. Its exported fields and methods are for testdata/kubernetes/kafka.yaml.
type statefulSet struct {
	Name                           string
	Nodes                          int
	AsPID1, AdvertisesIP, NoVolume bool

	k *kubernetes
}

func (s statefulSet) Ordinals() []int { return []int{0, 1, 2}[:s.Nodes] }

func (s statefulSet) ClusterID() string { return (s.Name + strings.Repeat("A", 22))[:22] }

func (s statefulSet) Voters() string {
	var voters []string
	for id := range s.Nodes {
		voters = append(voters, fmt.Sprintf("%d@%s-%[1]d.%[2]s.default.svc.cluster.local:9094", id, s.Name))
	}
	return strings.Join(voters, ",")
}

func (k *kubernetes) startKafka(t testing.TB, s statefulSet) statefulSet {
	s.k = k
	var manifest strings.Builder
	must(t, template.Must(template.ParseFiles("testdata/kubernetes/kafka.yaml")).Execute(&manifest, s))
	k.apply(t, manifest.String())
	s.awaitReady(t)
	return s
}

func (s statefulSet) awaitReady(t testing.TB) {
	t.Helper()
	ready := fmt.Sprintf("--for=jsonpath={.status.readyReplicas}=%d", s.Nodes)
	if _, err := s.k.try("", "wait", "statefulset/"+s.Name, ready, "--timeout=3m"); err != nil {
		t.Fatalf("%v\n%s", err, s.k.kubectl(t, "describe", "pods"))
	}
}
