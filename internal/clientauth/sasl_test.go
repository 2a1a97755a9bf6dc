package clientauth

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

func TestLogin(t *testing.T) {
	for _, mechanism := range mechanisms {
		t.Run(mechanism, func(t *testing.T) {
			cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.TLS(mutualTLS(t)),
				kfake.EnableSASL(), kfake.Superuser(mechanism, "drill", `a "secret"`))
			check(t, err)
			defer cluster.Close()
			for password, accepted := range map[string]bool{`a \\"secret\\"`: true, "wrong-secret": false} {
				stores := trustStore("trust.jks", "") + keyStore("client.p12", "store-secret")
				jaas := "sasl.jaas.config=Module required \\\n  username=\"drill\" \\\n  password=\"" + password + `";`
				s := mustRead(t, "security.protocol=SASL_SSL\n"+stores+"sasl.mechanism="+mechanism+"\n"+jaas)
				shown := fmt.Sprintf("%v %+v %#v %+v", s, &s, s, struct{ s Settings }{s})
				if strings.Contains(shown, "secret") || !strings.HasSuffix(s.Summary, " as drill") {
					t.Errorf("got %s", shown)
				}
				seeds := kgo.SeedBrokers(cluster.ListenAddrs()...)
				client, err := kgo.NewClient(seeds, kgo.Dialer(s.Dial), kgo.SASL(s.SASL))
				check(t, err)
				if err := client.Ping(t.Context()); (err == nil) != accepted {
					t.Errorf("password %s: got %v", password, err)
				}
				client.Close()
			}
		})
	}
}

func TestJAAS(t *testing.T) {
	for options, want := range map[string]login{
		`username="u" password="p;= '//x";`:                 {user: "u", password: "p;= '//x"},
		`password = 'p"\'' username = 'u' ;`:                {user: "u", password: `p"'`},
		`username=u password=p-1_$;`:                        {user: "u", password: "p-1_$"},
		`username="u"password="\\\t\101\q\é"`:               {user: "u", password: "\\\tAqé"},
		`username=u /* password=old */ password=p; // note`: {user: "u", password: "p"},
		`username=u password=p // password=old`:             {user: "u", password: "p"},
		`username=u password=p tokenauth="true";`:           {user: "u", password: "p", delegationToken: true},
	} {
		if got, err := parseJAAS("a.b.Module REQUIRED " + options); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", options, got, err)
		}
	}
}
