package scenario

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/workloads"
)

const (
	idempotenceKey     = "enable.idempotence"
	deliveryTimeoutKey = "delivery.timeout.ms"
	maxBlockKey        = "max.block.ms"
	inFlightKey        = "max.in.flight.requests.per.connection"

	maxRetries = 1_000_000
)

// clientKey is the name of a setting of the Java producer or consumer.
type clientKey struct{ role, key string }

// workloadKeys holds the workload's key for each setting that ackproof's clients take.
var workloadKeys = map[clientKey]string{
	{"producer", "acks"}:               "acks",
	{"producer", idempotenceKey}:       "idempotence",
	{"producer", "retries"}:            "retries",
	{"producer", "linger.ms"}:          "linger",
	{"producer", "batch.size"}:         "batch-bytes",
	{"producer", "compression.type"}:   "compression",
	{"producer", "request.timeout.ms"}: "request-timeout",
	{"producer", deliveryTimeoutKey}:   "delivery-timeout",
	{"producer", maxBlockKey}:          "max-block",
	{"producer", inFlightKey}:          "in-flight",
	{"consumer", "enable.auto.commit"}: "commit",
	{"consumer", clientRackKey}:        "rack",
	{"consumer", "group.protocol"}:     "protocol",
}

// applyClients applies each client setting by itself, and then deals with those that cannot go together.
func (a settingsApplier) applyClients(config kafkaconf.Config, beforeKafka3 bool) error {
	producer := config.LeastSafeProducer(beforeKafka3)
	if err := a.applyClient("producer", producer); err != nil {
		return err
	}
	if err := a.fitIdempotence(producer.Settings); err != nil {
		return err
	}
	if err := a.applyClient("consumer", config.LeastSafeConsumer()); err != nil {
		return err
	}
	a.fitRetries()
	a.fitTimeouts()
	a.fitInFlight()
	return nil
}

func (a settingsApplier) applyClient(role string, client kafkaconf.LabClient) error {
	for _, setting := range slices.Concat(client.Others, client.Settings) {
		key := workloadKeys[clientKey{role, setting.Key}]
		d := decideOnClient(setting, role, client)
		switch {
		case d != applied:
		case a.Workload.Application != nil:
			d = overridden("the application runs with its own settings")
		case !a.clientsSupport(key, setting.Value):
			d = unsupported("ackproof's clients do not take it, or not that value")
		case key == "rack":
			// applyClientRack takes it later, where a follower can serve it.
			d = overridden("the lab assigns the racks")
		case a.Workload.Kind == workloads.Share && (key == "commit" || key == "protocol"):
			d = overridden("a share group has its own protocol, and commits no offsets")
		case isUnlimited(key, setting.Value):
			// It counts as applied, and the workload keeps its own value, which by default is no limit.
		case a.workloadKeyIsFixed(key):
			d = fixedByFlagOrScenario
		case a.Workload.Transactional() && transactionsDecide(key):
			d = overridden("transactions need acks=all, idempotence and commits of their own")
		default:
			if err := setWorkloadKey(&a.Workload, key, setting); err != nil {
				problem := fmt.Sprintf("%s cannot be %q here; %v", setting.Key, setting.Shown(), err)
				return &Error{File: setting.File, Line: setting.Line, Problem: problem}
			}
		}
		a.record(setting, role, d, beforeUpgrade)
	}
	return nil
}

// decideOnClient applies another client's setting only if the client that the lab follows has the same value.
func decideOnClient(setting kafkaconf.Setting, role string, client kafkaconf.LabClient) decision {
	taken, isSet := kafkaconf.Last(client.Settings, setting.Key)
	_, replaced := setting.Replaced()
	if replaced || slices.Contains(client.Settings, setting) || isSet && taken.Value == setting.Value {
		return decideInFile(setting, client.Settings)
	}
	why := fmt.Sprintf("the lab follows the least safe %s, in %s", role, client.File)
	switch {
	case taken.DefaultOf != "":
		why += fmt.Sprintf(", which has %s=%s by default", taken.Key, taken.Shown())
	case isSet:
		why += fmt.Sprintf(", which has %s=%s", taken.Key, taken.Shown())
	}
	return overridden(why)
}

func (a settingsApplier) clientsSupport(key, value string) bool {
	n, _ := strconv.Atoi(value)
	switch {
	case key == "" || a.Workload.Kind == workloads.Command:
		return false
	case key == "batch-bytes":
		// The Java client sends a record that is larger than batch.size, but ackproof's client would refuse it.
		return n >= 2*a.Workload.Size+512
	case key == "retries":
		return n <= maxRetries
	}
	return true
}

// isUnlimited reports whether a timeout is so long that it stands for no limit.
func isUnlimited(key, value string) bool {
	milliseconds, _ := strconv.Atoi(value)
	return (key == "max-block" || key == "delivery-timeout") && milliseconds > math.MaxInt32
}

// workloadKeyIsFixed counts idempotence as fixed too if acks is fixed at a value that rules it out.
func (a settingsApplier) workloadKeyIsFixed(key string) bool {
	switch {
	case a.fixes("workload." + key):
		return true
	case key == "acks":
		return a.overrides.Acks != ""
	case key == "idempotence":
		return a.Workload.Acks != "all" && a.workloadKeyIsFixed("acks")
	}
	return false
}

func transactionsDecide(key string) bool {
	return key == "acks" || key == "idempotence" || key == "retries" || key == "commit"
}

// setWorkloadKey sets a key as if a scenario file had, so that the same bounds hold.
func setWorkloadKey(workload *workloads.Spec, key string, setting kafkaconf.Setting) error {
	value := setting.Value
	switch {
	case strings.HasSuffix(setting.Key, ".ms"):
		value += "ms"
	case key == "commit" && strings.EqualFold(value, "true"):
		value = "auto"
	case key == "commit" && strings.EqualFold(value, "false"):
		value = "manual"
	}
	f := fieldsOf(workload)[key]
	if f.value.Kind() == reflect.Pointer {
		f = f.allocate()
	}
	return f.setScalar(value)
}
