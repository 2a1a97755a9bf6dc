package kafkaconf

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func generatedProperties(random *rand.Rand) []byte {
	pieces := []string{
		"a", "key", "b.c", "1", "u", "t", "n", "=", "=", ":", " ", " ", "\t", "\f", "\v", "#", "!", `"`, `\`, `\`, `\\`,
		"\n", "\n", "\r", "\r\n", "\\\n", "\\\r\n", "\\\r",
		`\u0041`, `\u00E9`, `\ud83d\ude00`, `\u003d`, "é", "\u00a0", "\u2028", "😀",
	}
	if random.IntN(8) == 0 {
		pieces = append(pieces, "\u0085", `\u12`, `\u+123`)
	}
	var text []byte
	for range random.IntN(24) {
		text = append(text, pieces[random.IntN(len(pieces))]...)
	}
	return text
}

// loaded spells the entries as testdata/Load.java does.
func loaded(data []byte) string {
	properties, err := parseProperties("generated", string(data))
	if err != nil {
		return "malformed"
	}
	values := map[string]string{}
	for _, p := range properties {
		values[p.key] = p.value
	}
	// Half a surrogate pair has no UTF-8: Java writes ? for it, and Go U+FFFD.
	asJava := strings.NewReplacer("\ufffd", "?")
	var entries []string
	for key, value := range values {
		entries = append(entries, fmt.Sprintf("%x=%x", asJava.Replace(key), asJava.Replace(value)))
	}
	slices.Sort(entries)
	return strings.Join(entries, " ")
}

func TestPropertiesAgreeWithJava(t *testing.T) {
	if _, err := exec.LookPath("java"); err != nil {
		if os.Getenv("ACKPROOF_NO_SKIP") == "1" {
			t.Fatal(err)
		}
		t.Skip("needs java, from a JDK 17 or later, on the PATH")
	}
	random := rand.New(rand.NewPCG(8, 1))
	inputs := make([][]byte, 20_000)
	var request, problems strings.Builder
	for i := range inputs {
		inputs[i] = generatedProperties(random)
		fmt.Fprintf(&request, "UTF-8:%x\n", inputs[i])
	}
	java := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "testdata/Load.java")
	java.Stdin, java.Stderr = strings.NewReader(request.String()), &problems
	output, err := java.Output()
	answers := slices.Collect(strings.Lines(string(output)))
	if err != nil || len(answers) != len(inputs) {
		t.Fatalf("java gave %d answers: %v\n%s", len(answers), err, &problems)
	}
	for i, input := range inputs {
		if got, want := loaded(input), strings.TrimSpace(answers[i]); got != want {
			t.Fatalf("%q: got %s, Java has %s", input, got, want)
		}
	}
}

func TestSpellingsOfOneSetting(t *testing.T) {
	for text, line := range map[string]int{
		"min.insync.replicas=2":                         1,
		"# a\r\n\r\nmin.insync.replicas = 2 \t\r\n":     3,
		"! a\rmin.insync.replicas:2\r":                  2,
		"\ufeff# a\n  min.insync.replicas 2\n":          2,
		"# caf\xe9 \\\nmin.insync.\\\n  replicas=+02\n": 2,
		"min.insync.replicas=x\nmin.insync.replicas=2":  2,
	} {
		got, _ := Last(mustRead(t, "a.properties", text).Broker, "min.insync.replicas")
		if want := (Setting{Key: "min.insync.replicas", Value: "2", File: "a.properties", Line: line}); got != want {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestHashIsKeptWhereItIsLegitimate(t *testing.T) {
	config := mustRead(t, "a.properties",
		"ssl.key.password=a #b\nclient.id=till#4\nsasl.jaas.config=M required \\\n  password=\\\"x #y\\\";")
	expect(t, pairs(config.Producer),
		`ssl.key.password=a #b|client.id=till#4|sasl.jaas.config=M required password="x #y";`)
}

func TestPlaceholdersAreUnresolved(t *testing.T) {
	for _, value := range []string{
		"${ISR}", "${env:ISR}", "$ISR", "{{ isr }}", "<isr>", "<%= @isr %>", "$(echo 2)", "`echo 2`", "%ISR%", "@isr@",
		"#{isr}",
	} {
		got := mustRead(t, "a.properties", "min.insync.replicas="+value).Broker[0]
		if !got.Unresolved || got.Value != value {
			t.Errorf("%s: got %+v", value, got)
		}
	}
}
