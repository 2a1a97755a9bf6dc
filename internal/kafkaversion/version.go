// Package kafkaversion reads the versions of Kafka and of the builds that vendors make of it.
package kafkaversion

import (
	"strconv"
	"strings"
)

// MajorMinor returns a version's first two numbers. A version of Confluent's counts as the Kafka that it holds.
func MajorMinor(version string) []int {
	numbers := make([]int, 2)
	for i, part := range strings.SplitN(version, ".", 3) {
		if i < len(numbers) {
			numbers[i], _ = strconv.Atoi(part)
		}
	}
	if !strings.HasSuffix(version, "-ccs") && !strings.HasSuffix(version, "-ce") {
		return numbers
	}
	// Confluent's 5.0 to 5.5 are Kafka 2.0 to 2.5, its 6.0 to 6.2 are 2.6 to 2.8, and its 7.0 is 3.0.
	switch major, minor := numbers[0], numbers[1]; major {
	case 5:
		return []int{2, minor}
	case 6:
		return []int{2, minor + 6}
	default:
		return []int{major - 4, minor}
	}
}
