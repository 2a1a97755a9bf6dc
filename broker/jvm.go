package broker

import (
	"slices"
	"strings"

	"github.com/ackproof/ackproof/broker/dist"
)

var (
	// quickFlags trade peak speed for start-up time.
	quickFlags = []string{"-Xmx512m", "-Xmn24m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"}
	// stockFlags are those of kafka-server-start.sh.
	stockFlags = []string{
		"-Xmx1G", "-Xms1G", "-server", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20",
		"-XX:InitiatingHeapOccupancyPercent=35", "-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxInlineLevel=15",
	}
)

// Both configurations log to standard output, which the agent sends on to the harness.
const (
	log4j1Config = `log4j.rootLogger=INFO, out
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.layout=org.apache.log4j.PatternLayout
log4j.appender.out.layout.ConversionPattern=%p %m (%c)%n
log4j.logger.kafka.server.KafkaConfig=WARN
log4j.logger.org.apache.kafka.clients=WARN
`
	log4j2Config = `rootLogger.level=INFO
rootLogger.appenderRef.out.ref=out
appender.out.type=Console
appender.out.name=out
appender.out.layout.type=PatternLayout
appender.out.layout.pattern=%p %m (%c)%n
logger.config.name=org.apache.kafka.common.config
logger.config.level=WARN
logger.admin.name=org.apache.kafka.clients.admin
logger.admin.level=WARN
`
)

func loggingFlag(kafka dist.Kafka) string {
	if dist.AtLeast(kafka.Version, "4.0") {
		return "-Dlog4j2.configurationFile=log4j2.properties"
	}
	return "-Dlog4j.configuration=file:log4j.properties"
}

// javaCommand is the command that runs one of Kafka's classes in a machine's folder.
func (c *labCluster) javaCommand(m *machine, kafka installed, class string, args ...string) []string {
	tuning := stockFlags
	if c.spec.JVM == "quick" {
		tuning = quickFlags
	}
	var archive []string
	switch {
	case c.spec.JVM == "stock":
	case kafka.archive != "":
		archive = []string{"-XX:SharedArchiveFile=" + kafka.archive}
	case c.writesArchive && m == c.labNodes[0].machine && class == brokerClass:
		archive = []string{"-XX:ArchiveClassesAtExit=" + archiveFile}
	}
	return slices.Concat([]string{c.lab.kafka.Java}, tuning, archive, []string{
		loggingFlag(kafka.Kafka),
		"-Dlog4j2.disableJmx=true",
		"-Djava.awt.headless=true",
		"-Djava.net.preferIPv4Stack=true",
		"-Djdk.net.hosts.file=hosts", // Nodes have no DNS. Java 8 ignores this flag, and reads /etc/hosts.
		"-Djava.io.tmpdir=" + m.dir,  // The compression codecs unpack their libraries there.
		"-cp", strings.Join(kafka.Jars, ":"),
		class,
	}, args)
}
