package kafkaconf

import "testing"

func TestOnlyASecuredImportImpliesSettings(t *testing.T) {
	for protocol, want := range map[string]string{"PLAINTEXT": "", "SASL_SSL": "sasl-ssl"} {
		origin := Values{
			"listeners":             {Text: "A://:9092"},
			protocolMapKey:          {Text: "A:" + protocol},
			mechanismsKey:           {Text: "PLAIN"},
			"ssl.keystore.password": {Text: "[masked]"},
		}
		var r reader
		s := &Snapshot{Brokers: []LiveBroker{{ID: 7}}, Origin: Origin{Settings: map[int32]Values{7: origin}}}
		r.implyFromOrigin(s)
		r.config.AddImplied()
		if got := ListenersOf(r.config.Broker, Listener{}).Client.Security(); got != want {
			t.Errorf("%s gives %q, want %q", protocol, got, want)
		}
		if hasKey(r.config.Broker, "ssl.keystore.password") {
			t.Error("a mask was taken for a value")
		}
	}
}
