//go:build linux && nightly

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

const composeKafka = `cat >server.properties <<END
node.id=$0
process.roles=broker,controller
controller.quorum.voters=0@kafka-0:9094,1@kafka-1:9094,2@kafka-2:9094
controller.listener.names=CONTROLLER
listeners=CLIENT://:9092,REPLICATION://:9093,CONTROLLER://:9094
advertised.listeners=CLIENT://$(hostname -i):9092,REPLICATION://kafka-$0:9093
listener.security.protocol.map=CLIENT:PLAINTEXT,REPLICATION:PLAINTEXT,CONTROLLER:PLAINTEXT
inter.broker.listener.name=REPLICATION
log.dirs=/data
log.cleaner.enable=false
broker.session.timeout.ms=4000
broker.heartbeat.interval.ms=500
END
set -f
java="java -Xmx400m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp /opt/kafka/libs/*"
[ -d /data ] || $java kafka.tools.StorageTool format -c server.properties -t ComposeAAAAAAAAAAAAAAA
exec $java kafka.Kafka server.properties`

// The containers have the label by which Compose marks those of a project, which is all that the drill knows of it.
func TestLongDrillUnderCompose(t *testing.T) {
	needRuntime(t, "docker")
	const image = "ackproof.localhost/ackproof:local"
	project := fmt.Sprint("ackproof-test-", os.Getpid())
	shell(t, "docker load --input "+buildImage(t, kubernetesTools(t))+"; docker network create --internal "+project)
	t.Cleanup(func() { shell(t, "docker network rm "+project+"; docker rmi "+image) })
	for id := range 3 {
		name := fmt.Sprintf("%s-kafka-%d", project, id)
		start(t, exec.Command("docker", "run", "--detach", "--pull=never", "--name", name, "--network", project,
			"--network-alias", fmt.Sprint("kafka-", id), "--label", "com.docker.compose.project="+project,
			"--entrypoint", "sh", image, "-ec", composeKafka, fmt.Sprint(id))).wantExit(0)
		t.Cleanup(func() { shell(t, "docker rm --force "+name) })
	}
	drill := func(args ...string) *process {
		return start(t, ackproof(append([]string{"drill", "--compose-project", project, "--json"}, args...)...))
	}
	awaitHealthy := func() {
		eventually(t, time.Minute, func() error {
			p := drill("--plan", "--allow-blackout")
			<-p.exited
			var plan struct{ Refusals []string }
			if json.Unmarshal([]byte(p.stdout.String()), &plan) != nil || len(plan.Refusals) > 0 {
				return fmt.Errorf("%s\n%s", p.output(), shell(t, "docker logs --tail 9 "+project+"-kafka-0 2>&1"))
			}
			return nil
		})
	}
	consent := []string{"--confirm-cluster-id", "ComposeAAAAAAAAAAAAAAA", "--allow-blackout", "--out", t.TempDir()}

	awaitHealthy()
	wantFaults(t, drill(append(consent, everyStep...)...), 8)

	p := drill(append(consent, "--steps", "hard-kill")...)
	p.awaitOutput("holding it for")
	must(t, p.Process.Signal(syscall.SIGKILL))
	t.Log(drill("--heal").wantExit(0).output())
	awaitHealthy()

	shell(t, "docker kill "+project+"-kafka-1")
	if said := drill("--heal").wantExit(6).output(); !strings.Contains(said, "docker start "+project+"-kafka-1") {
		t.Errorf("a stopped broker is not named: %s", said)
	}
}
