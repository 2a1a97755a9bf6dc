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
	base64Line  = regexp.MustCompile(`^\s*[A-Za-z0-9+/]+=*\s*$`)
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
		// A password may itself look like a flag or an assignment.
		if before := shown[i]; flagName.MatchString(before) && text.Secret(strings.TrimLeft(before, "-"), "") {
			shown, masked = append(shown, text.Mask), append(masked, arg)
			continue
		}
		if flagName.MatchString(arg) {
			shown = append(shown, arg)
			continue
		}
		prefix, key, value := "", "", arg
		parts := assignment.FindStringSubmatch(arg)
		if parts != nil && !strings.HasPrefix(parts[2], "=") && parts[2] != "" {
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
// and the secret environment variables that it may echo, whatever follows a word such as "password=", and the body of
// a PEM block. The function is not safe for concurrent use.
func (s *Spec) newOutputMask(environment []string) func(line string) string {
	const shortestSecret = 6 // Masking a shorter word everywhere would leave the output unreadable.
	_, secrets := s.maskCommand()
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		if text.Secret(name, value) && name != "PWD" && name != "OLDPWD" {
			secrets = append(secrets, value)
		}
	}
	// The output is masked line by line, so each line of a secret is one.
	secrets = strings.FieldsFunc(strings.Join(secrets, "\n"), func(r rune) bool { return r == '\n' || r == '\r' })
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // One may hold another.
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			pairs = append(pairs, secret, text.Mask)
		}
	}
	replacer := strings.NewReplacer(pairs...)
	inPEM := false
	return func(line string) string {
		if inPEM && base64Line.MatchString(line) {
			return text.Mask
		}
		inPEM = strings.Contains(line, "-----BEGIN")
		return text.MaskFromSecret(replacer.Replace(line))
	}
}
