package scenario

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/workloads"
)

// clientKeys are the Java client's settings that ackproof's clients take, and the workload's key for each.
var clientKeys = map[string]string{
	"producer acks": "acks", "producer enable.idempotence": "idempotence", "producer retries": "retries",
	"producer linger.ms": "linger", "producer batch.size": "batch-bytes", "producer compression.type": "compression",
	"producer request.timeout.ms":    "request-timeout",
	"producer " + deliveryTimeoutKey: "delivery-timeout",
	"producer " + maxBlockKey:        "max-block",
	"producer " + inFlightKey:        "in-flight",
	"consumer enable.auto.commit":    "commit", "consumer group.protocol": "protocol",
}

func (l layering) applyClient(settings []kafkaconf.Setting, role string) error {
	w := &l.Workload
	for _, setting := range settings {
		status, why := commonStatus(setting, settings)
		key, value := clientKeys[role+" "+setting.Key], setting.Value
		durability := key == "acks" || key == "idempotence" || key == "retries"
		switch size, _ := strconv.Atoi(value); {
		case status != applied:
		case key == "" || w.Kind == workloads.Command || key == "batch-bytes" && size < 2*w.Size+512 || key == "retries" && size > 1000000:
			status, why = history.Unsupported, "ackproof's clients do not take it, or not that value"
		case (key == "max-block" || key == "delivery-timeout") && size > math.MaxInt32: // It is as good as no limit.
		case l.fixes("workload."+key) || key == "acks" && l.overrides.Acks != "" ||
			key == "idempotence" && w.Acks != "all" && (l.overrides.Acks != "" || l.fixes("workload.acks")):
			status, why = history.Overridden, "a flag or the scenario fixes it"
		case w.Transactional() && (durability || key == "commit"):
			status, why = history.Overridden, "transactions need acks=all, idempotence and commits of their own"
		default:
			if strings.HasSuffix(setting.Key, ".ms") {
				value += "ms"
			} else if key == "commit" {
				value = cmp.Or(map[string]string{"true": "auto", "false": "manual"}[strings.ToLower(value)], value)
			}
			f := fieldsOf(reflect.ValueOf(w).Elem())[key]
			if f.value.Kind() == reflect.Pointer {
				f.value.Set(reflect.New(f.value.Type().Elem()))
				f.value = f.value.Elem()
			}
			if problem := setScalar(value, f); problem != "" {
				return &Error{File: setting.File, Line: setting.Line, Problem: fmt.Sprintf("%s cannot be %q here; %s", setting.Key, setting.Shown(), problem)}
			}
		}
		l.account(setting, role, status, why, false)
	}
	// As in the Java client, idempotence that nobody asked for gives way to settings that do not allow it.
	asked, set := kafkaconf.Last(settings, "enable.idempotence")
	if key, err := w.Conflict(); role == "producer" && len(settings) > 0 && (key == "idempotence" || key == "retries" && *w.Retries == 0) {
		if set && strings.EqualFold(asked.Value, "true") && !l.fixes("workload.acks") && !l.fixes("workload.retries") {
			return &Error{File: asked.File, Line: asked.Line, Problem: err.Error()}
		}
		w.Idempotence = new(false)
		l.disown("enable.idempotence", "the scenario's other settings do not allow it")
	}
	return nil
}

func (g Given) reachesProducer(key string) bool {
	return g.Key == key && g.Status == applied && slices.Contains(g.For, "producer")
}

// disown records that ackproof's producer cannot behave as a key of the user's files asks.
func (l layering) disown(key, why string) { l.mark(key, history.Unsupported, why) }

func (l layering) mark(key string, status history.GivenStatus, why string) {
	for i, given := range l.Given {
		if given.reachesProducer(key) {
			l.Given[i].Status, l.Given[i].Why = status, why
		}
	}
}
