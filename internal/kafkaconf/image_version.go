package kafkaconf

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var release = regexp.MustCompile(`^(?:2\.1[1-3]-|.*-kafka-|v)?(\d+)\.(\d+)(?:\.(\d+))?`)

// imageVersion returns the Kafka version in an image's tag. It is empty if the tag does not tell.
func imageVersion(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if !kafkaImage.MatchString(image) || placeholder.MatchString(image) {
		return ""
	}
	_, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	if strings.Contains(image, "debezium/") { // its tag is Debezium's own version
		return ""
	}
	if !confluentImage.MatchString(image) {
		// Other publishers number their images as they like.
		if version := versionIn(tag); version >= "2" && version < "9" && version[1] == '.' {
			return version
		}
		return ""
	}
	return kafkaInConfluent(tag)
}

// kafkaInConfluent returns the Kafka version that a version of Confluent Platform ships.
func kafkaInConfluent(tag string) string {
	match := release.FindStringSubmatch(tag)
	if match == nil {
		return ""
	}
	// Confluent's patch numbers are its own, so only the release line carries over.
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	switch {
	case major >= 7:
		return fmt.Sprintf("%d.%d.0", major-4, minor)
	case major == 6:
		return fmt.Sprintf("2.%d.0", minor+6)
	case major == 5:
		return fmt.Sprintf("2.%d.0", minor)
	case major == 4:
		return fmt.Sprintf("1.%d.0", minor)
	case major == 3 && minor == 3:
		return "0.11.0"
	case major == 3:
		return fmt.Sprintf("0.10.%d", minor)
	}
	return ""
}

func versionIn(text string) string {
	match := release.FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	return match[1] + "." + match[2] + "." + cmp.Or(match[3], "0")
}
