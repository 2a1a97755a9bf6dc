package text

import (
	"embed"
	"io/fs"
	"regexp"
	"strings"
	"sync"
)

// Mask is shown in place of a value that may be a secret.
const Mask = "[masked]"

// Masked is a setting's value as it may be shown or saved. It is the value itself only if the key is known to be
// harmless and nothing in the value looks like a secret.
func Masked(key, value string) string {
	if value == "" || (Harmless(key) && !holdsSecret(value)) {
		return value
	}
	return Mask
}

// harmlessFiles list the keys whose values may be shown, one on each line. Every file in the folder is read.
//
//go:embed harmless/*.txt
var harmlessFiles embed.FS

var harmlessKeys = sync.OnceValue(func() map[string]bool {
	keys := map[string]bool{}
	names, _ := fs.Glob(harmlessFiles, "harmless/*.txt") // Embedded files can always be listed and read.
	for _, name := range names {
		content, _ := harmlessFiles.ReadFile(name)
		for line := range strings.Lines(string(content)) {
			key := strings.TrimSpace(line)
			if key != "" && !strings.HasPrefix(key, "#") {
				keys[key] = true
			}
		}
	}
	return keys
})

// scope matches a prefix that says whom a setting is for and leaves its meaning alone. The forms that end in a space
// are those of ackproof's own lists of effective settings.
var scope = regexp.MustCompile(`^((topic|producer|feature) |mirror ((config|offset|status)\.storage\.)?|` +
	`listener\.name\.[^.]+\.((plain|gssapi|oauthbearer|scram-sha-256|scram-sha-512)\.)?|` +
	`(producer|consumer|admin)\.(override\.)?|(main|restore|global)\.consumer\.|topic\.|` +
	`(config|offset|status)\.storage\.)`)

// Harmless says whether a key is known not to hold a secret.
func Harmless(key string) bool {
	keys := harmlessKeys()
	return keys[key] || keys[scope.ReplaceAllString(key, "")]
}

var (
	secretKey = regexp.MustCompile(`(?i)passw|passphrase|secret|credential|jaas|authorization|certificate|` +
		`user[._]info|token[._]master|basic[._]auth|private[._]?key|` +
		`(api|access|account|keystore|license)[._]?key($|[._]id)|` +
		`(^|[._-])(token|key|pass|keypass|storepass|pw|pwd|license|chain)$`)
	secretValue = regexp.MustCompile(`(?i)://\S*@|(passw|pwd|secret|token|api[._-]?key)\w*\s*[=:]|key\s*[=:]|` +
		`\bsig(nature)?=|authorization\s*[=:]|\bbearer\s+\S|-----BEGIN|PRIVATE KEY`)
)

// holdsSecret finds a secret inside a value: in a URL, an HTTP header, a JAAS line, a JVM flag or a PEM block.
func holdsSecret(value string) bool { return secretValue.MatchString(value) }

// MaskFromSecret cuts a line of free text short where holdsSecret finds a secret in it.
func MaskFromSecret(line string) string {
	if found := secretValue.FindStringIndex(line); found != nil {
		return line[:found[0]] + Mask
	}
	return line
}

// Secret says whether a setting looks like a secret, and so must be kept out of a lab. A setting that does not look
// like one may still be one, so use Masked to decide what is shown.
func Secret(key, value string) bool { return secretKey.MatchString(key) || holdsSecret(value) }
