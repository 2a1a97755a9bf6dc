package kafkaconf

import (
	"regexp"
	"strings"
)

// useImport ends the message for a file that describes a cluster in a way that ackproof does not read.
const useImport = "run `ackproof import --bootstrap HOST:PORT --out DIR` against the cluster, and give DIR instead"

var (
	terraformBlock = regexp.MustCompile(`(?m)^\s*((resource|data|module|variable|provider)\s+"[^\n]*|` +
		`terraform\s*|locals\s*)\{\s*$`)
	ansibleMark = regexp.MustCompile(`(?m)^(- |  )(hosts|tasks|become):|^\s*(- )?ansible[._][\w.]+\s*[:=]|` +
		`^\s*kafka_(broker|controller)(_custom_properties)?:`)
)

func isTerraform(file source) bool {
	named := file.hasExtension(".tf", ".tfvars", ".tfstate") || strings.HasSuffix(file.path, ".tf.json")
	return named || terraformBlock.MatchString(file.text) && !yamlStart.MatchString(file.text)
}

func isAnsible(file source) bool {
	if yamlStart.MatchString(file.text) || springBlock.MatchString(file.text) {
		return false
	}
	return ansibleMark.MatchString(file.text)
}

func refuseFormat(path, format, why string) error {
	return errorAt(path, 0, "is %s, which ackproof does not read, because %s; %s", format, why, useImport)
}

var (
	templateLogic = regexp.MustCompile(`^(\{%|<%|\{\{)`)
	blockStart    = regexp.MustCompile(`^\s*[^#!\s].*[^$]\{\s*$|^\s*<[?\w][^=]*(>|\s\w+=")`)
	sectionHeader = regexp.MustCompile(`^\s*\[[^\]]+\]\s*$`)
)

// checkPlainProperties refuses text that Java would load as properties, but that means something else.
func checkPlainProperties(file source) error {
	sections := 0
	for _, line := range logicalLines(file.text) {
		if sectionHeader.MatchString(line.text) {
			sections++
		}
		switch {
		case templateLogic.MatchString(line.text):
			return errorAt(file.path, line.number,
				"is a template, and this line can add or remove settings; render it first, or %s", useImport)
		case blockStart.MatchString(line.text) && !startsWithKnownKey(line.text):
			return errorAt(file.path, line.number, "has nested blocks or tags, so it is no properties file; %s",
				supported)
		case sections > 1:
			return errorAt(file.path, line.number,
				"is an INI file with several sections; give each client's settings as a file of its own")
		}
	}
	return nil
}

func startsWithKnownKey(line string) bool {
	key, _ := splitEntry(line)
	return isKafkaKey(key)
}

// otherPrograms share keys with Kafka's servers or clients, but have defaults and topics that ackproof does not know.
var otherPrograms = []struct {
	name, instead string
	key           *regexp.Regexp
}{
	{"a Kafka Connect connector", "give the worker's file", regexp.MustCompile(`^connector\.class$`)},
	{"Schema Registry", giveClient, regexp.MustCompile(`^kafkastore\.`)},
	{"ksqlDB", giveClient, regexp.MustCompile(`^ksql\.`)},
	{"Quarkus or MicroProfile", giveClient, regexp.MustCompile(`^(%[\w,-]+\.)?(quarkus|mp\.messaging)\.`)},
	{"Camel", giveClient, regexp.MustCompile(`^camel\.component\.kafka\.`)},
	{"Flume", giveClient, regexp.MustCompile(`^[\w-]+\.(sinks|sources|channels)\.[\w-]+\.type$`)},
	{"the Scala producer of Kafka before 2.0", giveClient, regexp.MustCompile(`^(serializer\.class|producer\.type)$`)},
}

const giveClient = "give its producer's settings as a file of their own, with acks among them"

func checkProgram(path string, settings []Setting) error {
	for _, program := range otherPrograms {
		if anyKey(settings, program.key) {
			return errorAt(path, 0, "configures %s, whose defaults ackproof does not know; %s",
				program.name, program.instead)
		}
	}
	return nil
}
