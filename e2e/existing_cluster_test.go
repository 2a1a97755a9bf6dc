//go:build linux

package e2e

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/vishvananda/netns"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/ackproof/ackproof/internal/text"
)

const (
	scramPassword = "scram-s3cret-0xA1"
	storePassword = "store-s3cret-0xB2"
)

// existingCluster is a cluster that ackproof did not start: real Kafka with SASL_SSL, SCRAM and ACLs, on hosts that
// run sshd. Its hosts and the operator's workstation are namespaces, on a network that this machine cannot reach.
type existingCluster struct {
	dir         string
	workstation int // This is a process in the operator's network namespace.
	hosts       []*sshHost
	client      *kgo.Client
	admin       *kadm.Client
	clusterID   string
	// number tells apart the clusters of one workstation.
	number int
}

type sshHost struct {
	id           int
	roles        string // These are as in process.roles, or "zookeeper".
	address, dir string
	sshd         int
}

func (h *sshHost) isBroker() bool { return strings.HasPrefix(h.roles, "broker") }

func (h *sshHost) isController() bool { return strings.HasSuffix(h.roles, "controller") }

func shell(t testing.TB, command string) string {
	t.Helper()
	output, err := exec.Command("sh", "-ec", command).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (h *sshHost) shell(t testing.TB, command string) string {
	t.Helper()
	return shell(t, text.Shell("nsenter", "-t", strconv.Itoa(h.sshd), "-n", "-p", "-m", "sh", "-ec", command))
}

func (e *existingCluster) onWorkstation(t testing.TB, command string) {
	t.Helper()
	shell(t, text.Shell("nsenter", "-t", strconv.Itoa(e.workstation), "-n", "sh", "-ec", command))
}

// isolated starts a command in namespaces of its own, and returns when it has printed a line.
func isolated(t testing.TB, command string) int {
	const setUp = "mount -t proc proc /proc; mount -t tmpfs tmpfs /run; mkdir /run/sshd; ip link set lo up"
	cmd := exec.Command("sh", "-ec", setUp+"; echo; exec "+command)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:   syscall.CLONE_NEWNET | syscall.CLONE_NEWPID,
		Unshareflags: syscall.CLONE_NEWNS,
	}
	ready, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	_, err = ready.Read(make([]byte, 1))
	must(t, err)
	return cmd.Process.Pid
}

const sshdConfig = `HostKey %[1]s/host-key
AuthorizedKeysFile %[1]s/key.pub
StrictModes no
UsePAM no
PidFile none
`

const sshConfig = `User root
IdentityFile %s/key
StrictHostKeyChecking no
UserKnownHostsFile /dev/null
LogLevel ERROR
ConnectTimeout 3
`

// newExistingCluster takes each host's roles. Node IDs start at 0, which a lab's never do.
func newExistingCluster(t *testing.T, version string, roles ...string) *existingCluster {
	needRuntime(t, "namespace")
	for _, program := range []string{"/usr/sbin/sshd", "ssh", "ssh-keygen", "ip", "nsenter", "nft"} {
		needProgram(t, program)
	}
	e := &existingCluster{workstation: isolated(t, "sleep 3600")}
	e.onWorkstation(t, "ip link add hub type bridge; ip addr add 10.77.0.1/24 dev hub; ip link set hub up")
	e.start(t, version, roles)
	return e
}

// addCluster starts another cluster on the same network.
func (e *existingCluster) addCluster(t *testing.T, version string, roles ...string) *existingCluster {
	other := &existingCluster{workstation: e.workstation, number: e.number + 1}
	other.start(t, version, roles)
	return other
}

func (e *existingCluster) start(t *testing.T, version string, roles []string) {
	kafka := localKafka(t, version)
	e.dir = t.TempDir()
	shell(t, "cd "+e.dir+"; ssh-keygen -q -t ed25519 -N '' -f key; ssh-keygen -q -t ed25519 -N '' -f host-key")
	e.write(t, "sshd_config", sshdConfig, e.dir)
	e.write(t, "ssh_config", sshConfig, e.dir)
	for _, role := range roles {
		e.addHost(t, role)
	}
	e.makeCertificate(t)
	java := text.Shell(kafka.Java, "-Xmx400m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djdk.net.hosts.file="+e.dir+"/hosts", "-cp", strings.Join(kafka.Jars, ":"))
	name, err := os.Hostname()
	must(t, err)
	e.write(t, "hosts", "127.0.0.1 localhost %s\n", name)
	for _, h := range e.hosts {
		e.install(t, h, java)
	}
	for _, h := range e.hosts {
		h.start(t)
	}
	e.connect(t)
	e.grant(t)
}

func (e *existingCluster) addHost(t testing.TB, roles string) {
	id := len(e.hosts)
	h := &sshHost{
		id:      id,
		roles:   roles,
		address: fmt.Sprintf("10.77.0.%d", 10+20*e.number+id),
		dir:     filepath.Join(e.dir, strconv.Itoa(id)),
		sshd:    isolated(t, "timeout 3600 /usr/sbin/sshd -D -f "+e.dir+"/sshd_config"),
	}
	const addLink = "ip link add port%d type veth peer name eth0 netns %d; ip link set port%[1]d master hub up"
	e.onWorkstation(t, fmt.Sprintf(addLink, 20*e.number+id, h.sshd))
	h.shell(t, "mkdir "+h.dir+"; ip addr add "+h.address+"/24 dev eth0; ip link set eth0 up")
	e.hosts = append(e.hosts, h)
}

func (e *existingCluster) write(t testing.TB, name, format string, values ...any) string {
	path := filepath.Join(e.dir, name)
	must(t, os.WriteFile(path, fmt.Appendf(nil, format, values...), 0o600))
	return path
}

func keyPairPEM(t testing.TB, key crypto.PrivateKey, certificate []byte) []byte {
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	return slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey}),
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
	)
}

func (e *existingCluster) makeCertificate(t testing.TB) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = "existing"
	for _, h := range e.hosts {
		template.IPAddresses = append(template.IPAddresses, net.ParseIP(h.address))
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	e.write(t, "broker.pem", "%s", keyPairPEM(t, key, der))
	certificate, err := x509.ParseCertificate(der)
	must(t, err)
	store, err := pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{certificate}, storePassword)
	must(t, err)
	e.write(t, "client.properties", `security.protocol=SASL_SSL
sasl.mechanism=SCRAM-SHA-512
sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username="drill" password="%s";
ssl.truststore.location=%s
ssl.truststore.password=%s
`, scramPassword, e.write(t, "trust.p12", "%s", store), storePassword)
}

const zooKeeperConfig = `dataDir=data
clientPort=2181
tickTime=500
admin.enableServer=false
`

const serverConfig = `log.dirs=data
listener.security.protocol.map=OUTSIDE:SASL_SSL,MUTUAL:SSL,INSIDE:PLAINTEXT,QUORUM:PLAINTEXT
super.users=User:ANONYMOUS
log.cleaner.enable=false
`

const brokerConfig = `advertised.listeners=OUTSIDE://%s:9192,INSIDE://%[1]s:9193,MUTUAL://%[1]s:9195
broker.rack=zone-%[2]d
listener.name.mutual.ssl.client.auth=required
inter.broker.listener.name=INSIDE
sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.outside.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
ssl.keystore.type=PEM
ssl.keystore.location=../broker.pem
`

const zooKeeperModeConfig = `broker.id=%d
zookeeper.connect=%s:2181
zookeeper.session.timeout.ms=6000
zookeeper.connection.timeout.ms=60000
authorizer.class.name=kafka.security.authorizer.AclAuthorizer
`

const kraftModeConfig = `node.id=%d
process.roles=%s
controller.listener.names=QUORUM
controller.quorum.voters=%s
broker.session.timeout.ms=4000
broker.heartbeat.interval.ms=500
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
`

// voters is empty for a cluster with ZooKeeper.
func (e *existingCluster) voters() string {
	var voters []string
	for _, h := range e.hosts {
		if h.isController() {
			voters = append(voters, fmt.Sprintf("%d@%s:9194", h.id, h.address))
		}
	}
	return strings.Join(voters, ",")
}

func (e *existingCluster) kafkaConfig(h *sshHost) string {
	config := serverConfig
	var listeners []string
	if h.isBroker() {
		listeners = []string{"OUTSIDE://:9192", "INSIDE://:9193", "MUTUAL://:9195"}
		config += fmt.Sprintf(brokerConfig, h.address, h.id%3)
	}
	if h.isController() {
		listeners = append(listeners, "QUORUM://"+h.address+":9194")
	}
	config += "listeners=" + strings.Join(listeners, ",") + "\n"
	config += fmt.Sprintf("offsets.topic.replication.factor=%d\n", min(3, len(e.addresses(0))))
	if e.voters() == "" {
		zooKeeper := e.hosts[len(e.hosts)-1]
		return config + fmt.Sprintf(zooKeeperModeConfig, h.id, zooKeeper.address)
	}
	return config + fmt.Sprintf(kraftModeConfig, h.id, h.roles, e.voters())
}

func (e *existingCluster) install(t testing.TB, h *sshHost, java string) {
	class := "kafka.Kafka"
	config := e.kafkaConfig(h)
	if h.roles == "zookeeper" {
		class = "org.apache.zookeeper.server.ZooKeeperServerMain"
		config = zooKeeperConfig
	}
	e.write(t, fmt.Sprint(h.id, "/server.properties"), "%s", config)
	const startScript = "cd %s\nsetsid %s %s server.properties >>log 2>&1 </dev/null &\necho $! >pid\n"
	e.write(t, fmt.Sprint(h.id, "/start"), startScript, h.dir, java, class)
	if e.voters() != "" {
		h.formatStorage(t, java, fmt.Sprintf("ExistingExisting0000%dw", e.number))
	}
}

// formatStorage copies the first host's storage to the others, which saves starting a JVM on each.
func (h *sshHost) formatStorage(t testing.TB, java, clusterID string) {
	if h.id == 0 {
		const format = "kafka.tools.StorageTool format --config server.properties --cluster-id "
		h.shell(t, "cd "+h.dir+"; "+java+" "+format+clusterID)
		return
	}
	const script = "cd %s; cp -r ../0/data .; sed -i '/^directory.id/d; s/^node.id=.*/node.id=%d/' data/meta.properties"
	h.shell(t, fmt.Sprintf(script, h.dir, h.id))
}

func (h *sshHost) start(t testing.TB) { h.shell(t, "sh "+h.dir+"/start") }

func (h *sshHost) signal(t testing.TB, signal string) {
	h.shell(t, "kill -"+signal+" $(cat "+h.dir+"/pid)")
}

// kafka is the PID of the host's running Kafka, or empty.
func (h *sshHost) kafka(t testing.TB) string { return h.shell(t, "pgrep -x java -r R,S,D || true") }

func (h *sshHost) hasOurRule(t testing.TB) bool {
	return strings.Contains(h.shell(t, "nft list tables"), "ackproof")
}

// dial connects from the workstation's network namespace.
func (e *existingCluster) dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // It is never unlocked, so the thread ends with the goroutine.
		err = enterNetworkOf(e.workstation)
		if err == nil {
			conn, err = (&net.Dialer{Timeout: time.Second}).DialContext(ctx, network, address)
		}
	}()
	<-done
	return conn, err
}

func enterNetworkOf(pid int) error {
	handle, err := netns.GetFromPid(pid)
	if err != nil {
		return err
	}
	defer handle.Close() //nolint:errcheck // Nothing was written to it.
	return netns.Set(handle)
}

// connect gives the test a super user's client, on the brokers' own listener.
func (e *existingCluster) connect(t testing.TB) {
	client, err := kgo.NewClient(
		kgo.SeedBrokers(e.addresses(9193)...),
		kgo.Dialer(e.dial),
		kgo.MetadataMinAge(10*time.Millisecond),
	)
	must(t, err)
	t.Cleanup(client.Close)
	e.client = client
	e.admin = kadm.NewClient(client)
	e.awaitHealthy(t)
}

func (e *existingCluster) addresses(port int) (all []string) {
	for _, h := range e.hosts {
		if h.isBroker() {
			all = append(all, fmt.Sprint(h.address, ":", port))
		}
	}
	return all
}

// awaitHealthy asks every broker. The others go on listing one that was killed, in every ISR, until it is fenced.
func (e *existingCluster) awaitHealthy(t testing.TB) {
	t.Helper()
	eventually(t, 2*time.Minute, func() (err error) {
		time.Sleep(200 * time.Millisecond)
		for _, h := range e.hosts {
			if h.isBroker() && err == nil {
				err = e.healthAsSeenBy(t.Context(), h)
			}
		}
		return err
	})
}

func (e *existingCluster) healthAsSeenBy(ctx context.Context, h *sshHost) error {
	metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, e.client.Broker(h.id))
	if err != nil {
		return fmt.Errorf("broker %d: %w", h.id, err)
	}
	e.clusterID = *metadata.ClusterID
	if len(metadata.Brokers) < len(e.addresses(0)) {
		return fmt.Errorf("broker %d sees only %d brokers", h.id, len(metadata.Brokers))
	}
	for _, topic := range metadata.Topics {
		for _, p := range topic.Partitions {
			if len(p.ISR) < len(p.Replicas) {
				return fmt.Errorf("broker %d sees %s-%d under-replicated", h.id, *topic.Topic, p.Partition)
			}
		}
	}
	return nil
}

// grant gives the drill's user the rights that docs/drill.md lists, and no others.
func (e *existingCluster) grant(t testing.TB) {
	user := kadm.UpsertSCRAM{User: "drill", Mechanism: kadm.ScramSha512, Iterations: 4096, Password: scramPassword}
	users, err := e.admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{user})
	must(t, err)
	must(t, users.Error())
	allow := func() *kadm.ACLBuilder {
		return kadm.NewACLs().Allow("User:drill").ResourcePatternType(kadm.ACLPatternLiteral)
	}
	for _, acls := range []*kadm.ACLBuilder{
		allow().Topics("ackproof-drill").Operations(kadm.OpCreate, kadm.OpWrite, kadm.OpRead, kadm.OpDelete),
		allow().Topics("*").Operations(kadm.OpDescribe, kadm.OpDescribeConfigs),
		allow().Clusters().Operations(kadm.OpDescribe, kadm.OpDescribeConfigs, kadm.OpAlter),
	} {
		_, err := e.admin.CreateACLs(t.Context(), acls)
		must(t, err)
	}
	e.createTopic(t, "orders", int16(min(3, len(e.addresses(0)))))
}

func (e *existingCluster) createTopic(t testing.TB, name string, replicas int16) {
	config := map[string]*string{"min.insync.replicas": new(strconv.Itoa(min(2, int(replicas))))}
	_, err := e.admin.CreateTopic(t.Context(), int32(len(e.addresses(0))), replicas, config, name)
	must(t, err)
	e.awaitTopic(t, name, true)
	e.awaitHealthy(t)
}

// awaitTopic waits until every broker has the topic's log folders, or until none has.
func (e *existingCluster) awaitTopic(t testing.TB, name string, exists bool) {
	t.Helper()
	isOfTopic := func(p kadm.DescribedLogDirPartition) bool { return p.Topic == name }
	eventually(t, 30*time.Second, func() error {
		folders, err := e.admin.DescribeAllLogDirs(t.Context(), nil)
		for id, own := range folders {
			if slices.ContainsFunc(own.SortedPartitions(), isOfTopic) != exists {
				err = fmt.Errorf("broker %d disagrees about %s", id, name)
			}
		}
		return err
	})
}

// command runs a program on the operator's workstation.
func (e *existingCluster) command(args ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{"-t", strconv.Itoa(e.workstation), "-n"}, args...)...)
}

// drill starts ackproof on the operator's workstation.
func (e *existingCluster) drill(t testing.TB, args ...string) *process {
	flags := []string{
		binary, "drill",
		"--bootstrap", strings.Join(e.addresses(9192), ","), "--command-config", e.dir + "/client.properties",
	}
	return start(t, e.command(append(flags, args...)...))
}

// inventory is the draft that ackproof makes, with this cluster's commands.
func (e *existingCluster) inventory(t testing.TB) string {
	draft := e.drill(t, "--init").wantExit(0).stdout.String()
	for _, h := range e.hosts {
		guess := fmt.Sprintf("prefix: \"ssh -o BatchMode=yes %s sudo -n\"\n", h.address)
		if strings.Contains(draft, guess) == (h.roles == "zookeeper") {
			t.Fatalf("the draft is wrong about %s:\n%s", h.address, draft)
		}
		const commands = "prefix: ssh -F %s/ssh_config %s\n" +
			"    stop: kill $(cat %s/pid)\n    start: sh %[3]s/start\n    dir: %[3]s/agent\n"
		draft = strings.Replace(draft, guess, fmt.Sprintf(commands, e.dir, h.address, h.dir), 1)
	}
	return e.write(t, "inventory.yaml", "%s", draft)
}
