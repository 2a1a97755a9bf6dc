package scenario

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// setScalar parses text into the field. Its error says what to write instead.
func (f field) setScalar(text string) error {
	switch {
	case f.value.Kind() == reflect.Bool:
		return f.setBool(text)
	case f.value.Kind() == reflect.String:
		return f.setString(text)
	case f.value.Type() == reflect.TypeFor[time.Duration]():
		return f.setNumber(text, parseDuration, "write a time with its unit, as in 500ms, 3s or 2m")
	default:
		return f.setNumber(text, parseInteger, "write a whole number")
	}
}

func (f field) setBool(text string) error {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		f.value.SetBool(true)
	case "false", "no", "off":
		f.value.SetBool(false)
	default:
		return errors.New("write true or false")
	}
	return nil
}

func (f field) setString(text string) error {
	if choices := strings.Fields(f.tag.Get("oneof")); len(choices) > 0 {
		text = strings.ToLower(strings.TrimSpace(text))
		// Kafka's own files write acks=all as -1.
		if text == "-1" && slices.Contains(choices, "all") {
			text = "all"
		}
		if !slices.Contains(choices, text) {
			return errors.New(Suggest(text, choices))
		}
	}
	f.value.SetString(text)
	return nil
}

func (f field) setNumber(text string, parse func(string) (int64, error), advice string) error {
	n, err := parse(text)
	valid := err == nil
	if lowText, highText, bounded := strings.Cut(f.tag.Get("range"), " "); bounded {
		low, _ := parse(lowText)
		high, _ := parse(highText)
		valid = valid && low <= n && n <= high
		advice += fmt.Sprintf(", from %s to %s", lowText, highText)
	}
	if !valid {
		return errors.New(advice)
	}
	f.value.SetInt(n)
	return nil
}

func parseInteger(text string) (int64, error) {
	return strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 32)
}

func parseDuration(text string) (int64, error) {
	duration, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	return int64(duration), err
}
