//go:build linux && nightly

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"software.sslmate.com/src/go-pkcs12"
)

const kafkaUID = "4001"

// The hosts are as operators keep them: Kafka has a user of its own, and nobody logs in as root.
func TestLongDrillWithOrdinaryRights(t *testing.T) {
	for _, program := range []string{"sudo", "setpriv", "keytool"} {
		needProgram(t, program)
	}
	d := newDrillTarget(t, "", "broker,controller", "broker,controller", "broker,controller")
	d.makeClientStores(t)
	d.addUsers(t)
	d.restartAsKafka(t)
	t.Run("logins", d.testLogins)
	t.Run("sudo", d.testSudo)
	t.Run("Kafka's own user", d.testKafkasOwnUser)
}

func (d drillTarget) makeClientStores(t *testing.T) {
	shell(t, fmt.Sprintf(`cd %s
sed -n '/BEGIN CERT/,$p' broker.pem >ca.pem
keytool -importcert -noprompt -file ca.pem -keystore trust.jks -storetype JKS -storepass %[2]s
keytool -genkeypair -alias drill -dname CN=drill -keyalg RSA -keystore key.jks -storetype JKS \
	-storepass %[2]s -keypass %[2]s
keytool -exportcert -rfc -alias drill -keystore key.jks -storepass %[2]s -file drill.pem
keytool -importkeystore -srckeystore key.jks -srcstorepass %[2]s \
	-destkeystore key.p12 -deststoretype PKCS12 -deststorepass %[2]s`, d.dir, storePassword))
	store, err := os.ReadFile(d.dir + "/key.p12")
	must(t, err)
	key, certificate, err := pkcs12.Decode(store, storePassword)
	must(t, err)
	d.write(t, "key.pem", "%s", keyPairPEM(t, key, certificate.Raw))
}

// addUsers changes each host's own view of /etc, and not this machine's.
func (d drillTarget) addUsers(t *testing.T) {
	shell(t, fmt.Sprintf(`cd %s
{ cat /etc/passwd; echo 'kafka:*:%s:%[2]s::/:/bin/sh'; echo 'oncall:*:4002:4002::/:/bin/sh'; } >passwd
printf 'Defaults !fqdn, use_pty, secure_path=/usr/sbin:/usr/bin:/sbin:/bin\noncall ALL=(root) NOPASSWD: ALL\n' >sudoers
chmod 755 . ..; chmod 644 passwd hosts key.pub broker.pem drill.pem; chmod 440 sudoers`, d.dir, kafkaUID))
	for _, h := range d.hosts {
		const script = "mount --bind %s/passwd /etc/passwd; mount --bind %[1]s/sudoers /etc/sudoers; " +
			"mount --bind %[1]s/hosts /etc/hosts; install %s /run/ackproof"
		h.shell(t, fmt.Sprintf(script, d.dir, binary))
	}
}

// restartAsKafka also adds a listener for mutual TLS, and the other SASL mechanisms.
func (d drillTarget) restartAsKafka(t *testing.T) {
	libs := filepath.Dir(localKafka(t, "").Jars[0])
	for _, h := range d.hosts {
		h.signal(t, "TERM")
		awaitThat(t, time.Minute, "Kafka has exited", func() bool { return h.kafka(t) == "" })
		d.write(t, "more.properties", `listeners=OUTSIDE://:9192,INSIDE://:9193,QUORUM://%s:9194,MUTUAL://:9195
advertised.listeners=OUTSIDE://%[1]s:9192,INSIDE://%[1]s:9193,MUTUAL://%[1]s:9195
listener.security.protocol.map=OUTSIDE:SASL_SSL,INSIDE:PLAINTEXT,QUORUM:PLAINTEXT,MUTUAL:SSL
listener.name.mutual.ssl.client.auth=required
ssl.truststore.type=PEM
ssl.truststore.location=../drill.pem
ssl.principal.mapping.rules=RULE:^CN=(.*)$/$1/
sasl.enabled.mechanisms=SCRAM-SHA-512,PLAIN
listener.name.outside.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule \
	required user_drill="%s";
`, h.address, scramPassword)
		const moveLibs = "mkdir /run/libs; mount --bind %s /run/libs; sed -i 's|%[1]s|/run/libs|g' %s/start"
		h.shell(t, fmt.Sprintf(moveLibs, libs, h.dir))
		h.shell(t, "cd "+h.dir+"; cat ../more.properties >>server.properties; chown -R "+kafkaUID+" .")
		h.shell(t, startAsKafka(h.dir))
		d.awaitHealthy(t)
	}
}

func startAsKafka(dir string) string {
	return fmt.Sprintf("setpriv --reuid %s --regid %[1]s --clear-groups sh %s/start", kafkaUID, dir)
}

// reachedBy is the same cluster with another inventory.
func (d drillTarget) reachedBy(t *testing.T, node func(h *sshHost) string) drillTarget {
	inventory := "version: 1\ncluster-id: " + d.clusterID + "\nnodes:\n"
	for _, h := range d.hosts {
		const line = "  - {id: %d, stop: kill $(cat %s/pid), dir: %[2]s/agent, %s}\n"
		inventory += fmt.Sprintf(line, h.id, h.dir, node(h))
	}
	return drillTarget{d.existingCluster, writeFile(t, "inventory.yaml", inventory)}
}

func (d drillTarget) testLogins(t *testing.T) {
	const plain = "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nssl.truststore.location=DIR/trust.jks\n" +
		`sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="drill" password=`
	const tls = "security.protocol=SSL\nssl.truststore.location=DIR/ca.pem"
	const mutual = "security.protocol=SSL\nssl.keystore.password=" + storePassword + "\nssl.truststore.location=DIR/"
	const trustP12 = "trust.p12\nssl.truststore.password=" + storePassword
	for name, login := range map[string]struct {
		port       int
		properties string
		refusal    string
	}{
		"PLAIN":            {9192, plain + `"` + scramPassword + `";`, ""},
		"a wrong password": {9192, plain + `"` + storePassword + `";`, "Invalid username or password"},
		"JKS":              {9195, mutual + "trust.jks\nssl.keystore.location=DIR/key.jks", ""},
		"PKCS12":           {9195, mutual + trustP12 + "\nssl.keystore.location=DIR/key.p12", ""},
		"PEM":              {9195, tls + "\nssl.keystore.location=DIR/key.pem", ""},
		"no certificate":   {9195, tls, "certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			properties := writeFile(t, "client.properties", strings.ReplaceAll(login.properties, "DIR", d.dir))
			p := d.drill(t, "--manual", "--json", "--out", t.TempDir(), "--confirm-cluster-id", d.clusterID,
				"--steps", "lost-reply", "--bootstrap", strings.Join(d.addresses(login.port), ","),
				"--command-config", properties)
			if login.refusal == "" {
				wantCheckpoint(t, p.wantExit(0).result(), "", "no-duplicates", "pass")
			} else {
				p.wantExit(4).awaitOutput(login.refusal)
			}
			wantNoSecret(t, "the output", []byte(p.output()))
			d.wantClean(t)
		})
	}
}

func (d drillTarget) testSudo(t *testing.T) {
	d = d.reachedBy(t, func(h *sshHost) string {
		const keys = "prefix: ssh -F %s/ssh_config -l oncall %s sudo -n, start: %s"
		return fmt.Sprintf(keys, d.dir, h.address, startAsKafka(h.dir))
	})
	r := d.run(t, "--steps", "graceful-stop,port-drop", "--hold", "2s",
		"--budget", "port-drop:partition-unavailable=1s").wantExit(3).result()
	wantCheckpoint(t, r, "", "no-loss", "pass")
	wantCheckpoint(t, r, "graceful-stop", "partition-unavailable", "pass")
	d.wantClean(t)

	// The watchdog outlives sudo and the login.
	p := d.run(t, "--steps", "hard-kill", "--hold", "hard-kill=5m")
	h := d.awaitTarget(p, "holding it")
	must(t, p.Process.Kill())
	awaitThat(t, 30*time.Second, "Kafka runs", func() bool { return h.kafka(t) != "" })
	d.awaitHealthy(t)
	d.heal(t)
	for _, h := range d.hosts {
		if others := h.shell(t, "find "+h.dir+" ! -uid "+kafkaUID); others != "" {
			t.Errorf("Kafka's user no longer owns %s", others)
		}
	}
}

// reachedAs is the same cluster, with an inventory that logs in as the user and does not use sudo.
func (d drillTarget) reachedAs(t *testing.T, user string) drillTarget {
	return d.reachedBy(t, func(h *sshHost) string {
		const keys = "prefix: ssh -F %s/ssh_config -l %s %s, start: sh %s/start, agent: /run/ackproof"
		return fmt.Sprintf(keys, d.dir, user, h.address, h.dir)
	})
}

func (d drillTarget) testKafkasOwnUser(t *testing.T) {
	d = d.reachedAs(t, "kafka")
	d.wantRefused(t, "root", "--steps", "graceful-stop,port-drop")
	before := d.pids(t)
	r := d.run(t, "--steps", "graceful-stop,controller-stop", "--hold", "1s",
		"--budget", "controller-switch=10s").wantExit(0).result()
	wantCheckpoint(t, r, "", "no-loss", "pass")
	if slices.Equal(before, d.pids(t)) {
		t.Error("no broker was restarted")
	}
	d.wantClean(t)

	d.reachedAs(t, "oncall").wantRefused(t, "may not read", "--steps", "graceful-stop")
}
