package kafkaconf

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Kind is the format of a file. It decides which reader gets the file.
type Kind string

// The kinds of file.
const (
	// KindDescribed is the output of kafka-configs or kafka-topics with --describe.
	KindDescribed Kind = "describe output"
	// KindTerraform and KindAnsible are refused.
	KindTerraform Kind = "Terraform"
	KindAnsible   Kind = "Ansible"
	// KindApplicationYAML is the configuration of an application, such as Spring Boot's application.yml.
	KindApplicationYAML Kind = "application YAML"
	// KindYAML is a Compose file, or Kubernetes or Strimzi resources.
	KindYAML Kind = "YAML"
	// KindProperties is a file of keys and values. Its keys say which program reads it.
	KindProperties Kind = "properties"
)

// source is the text of one file.
type source struct {
	path, text string
	marked     bool // the file starts with a byte order mark
	embedded   bool // the text is properties inside another file, whose path this is
}

// format says how to recognise a kind of file, and how to read it.
type format struct {
	kind    Kind
	matches func(source) bool
	read    func(*reader, source) error
}

// formatOf returns the first format that matches, so the more particular ones come first.
func formatOf(file source) format {
	formats := []format{
		{KindDescribed, isDescribeOutput, (*reader).readDescribeOutput},
		{KindTerraform, isTerraform, refuseTerraform},
		{KindApplicationYAML, isApplicationYAML, (*reader).readSpring},
		{KindAnsible, isAnsible, refuseAnsible},
		{KindYAML, isYAML, func(r *reader, file source) error { return r.readYAML(file.path, file.text) }},
	}
	for _, f := range formats {
		if f.matches(file) {
			return f
		}
	}
	return format{kind: KindProperties, read: (*reader).readProperties}
}

// hasExtension reports whether the file's name ends in one of the extensions, in any letter case.
func (s source) hasExtension(extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(s.path)))
}

var yamlStart = regexp.MustCompile(`(?m)^(services|apiVersion):|\A\s*\{\s*"`)

func isYAML(file source) bool {
	return file.hasExtension(".yml", ".yaml", ".json") || yamlStart.MatchString(file.text)
}
