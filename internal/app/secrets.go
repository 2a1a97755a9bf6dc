package app

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/text"
)

// Any argument may be a password, so an argument is shown only if it is known to be harmless.
var (
	flagName    = regexp.MustCompile(`^(--[A-Za-z][\w.-]*|-[A-Za-z]{1,3}|-X\w+|-classpath|--)$`)
	assignment  = regexp.MustCompile(`^(-{0,2}[A-Za-z][\w.-]*)=(.*)$`)
	smallNumber = regexp.MustCompile(`^\d{1,5}(ms|s|m|h)?$`)
)

// shownCommand returns the command as it may be saved. Files get absolute paths, so that it works from any folder.
func (s *Spec) shownCommand() []string {
	shown, _ := s.maskCommand()
	return shown
}

// maskCommand also returns the values that it masked.
func (s *Spec) maskCommand() (shown, masked []string) {
	program := s.Command[0]
	if strings.Contains(program, "/") {
		program = absolute(program)
	}
	shown = []string{program}
	for i, arg := range s.Command[1:] {
		if flagName.MatchString(arg) {
			shown = append(shown, arg)
			continue
		}
		prefix, key, value := "", "", arg
		if parts := assignment.FindStringSubmatch(arg); parts != nil && !strings.HasPrefix(parts[2], "=") && parts[2] != "" {
			prefix, key, value = parts[1]+"=", parts[1], parts[2]
		} else if flagName.MatchString(s.Command[i]) {
			key = s.Command[i]
		}
		harmless, ok := s.harmlessForm(strings.TrimLeft(key, "-"), value)
		if !ok {
			harmless = text.Mask
			masked = append(masked, value)
		}
		shown = append(shown, prefix+harmless)
	}
	return shown, masked
}

func (s *Spec) harmlessForm(key, value string) (shown string, ok bool) {
	if text.Secret(key, value) {
		return "", false
	}
	if _, err := os.Stat(value); err == nil {
		return absolute(value), true
	}
	known := slices.Contains([]string{bootstrapMark, topicMark, s.Topic, s.Output}, value)
	return value, known || smallNumber.MatchString(value) || text.Harmless(strings.ReplaceAll(key, "-", "."))
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// newOutputMask returns a function that takes secrets out of a line of the application's output: the masked arguments
// and the secret environment variables that it may echo, and whatever follows a word such as "password=".
func (s *Spec) newOutputMask() func(line string) string {
	const shortestSecret = 6 // Masking a shorter word everywhere would leave the output unreadable.
	_, secrets := s.maskCommand()
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); text.Secret(name, value) && !strings.HasSuffix(name, "PWD") {
			secrets = append(secrets, value)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // One may hold another.
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			pairs = append(pairs, secret, text.Mask)
		}
	}
	replacer := strings.NewReplacer(pairs...)
	return func(line string) string { return text.MaskFromSecret(replacer.Replace(line)) }
}
