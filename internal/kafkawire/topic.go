package kafkawire

import (
	"fmt"
	"regexp"
)

var topicName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)

// CheckTopicName refuses a name that Kafka would.
func CheckTopicName(name string) error {
	if !topicName.MatchString(name) || name == "." || name == ".." {
		return fmt.Errorf("%q cannot name a topic; use letters, digits, dots, dashes and underscores", name)
	}
	return nil
}
