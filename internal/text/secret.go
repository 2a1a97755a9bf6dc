package text

import "regexp"

var (
	secretKey = regexp.MustCompile(`(?i)passw|passphrase|secret|credential|jaas|authorization|certificate|user[._]info|token[._]master|` +
		`private[._]?key|(api|access|account|keystore|license)[._]?key($|[._]id)|(^|[._-])(token|key|pass|pwd|license|chain)$`)
	// secretValue finds a secret under a harmless key: in a URL, a JAAS line, a JVM flag or a PEM block.
	secretValue = regexp.MustCompile(`(?i)://[^/\s]*@|(passw|pwd|secret|token|api[._-]?key)\w*\s*[=:]|key\s*[=:]|-----BEGIN|PRIVATE KEY`)
)

// Mask is shown in place of a secret.
const Mask = "[masked]"

// Secret says whether a setting's value must never be shown.
func Secret(key, value string) bool {
	return secretKey.MatchString(key) || secretValue.MatchString(value)
}

// Masked is a setting's value as it may be shown.
func Masked(key, value string) string {
	if value != "" && Secret(key, value) {
		return Mask
	}
	return value
}
