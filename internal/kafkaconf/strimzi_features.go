package kafkaconf

import (
	"cmp"
	"fmt"
	"strings"
)

// strimziMechanisms holds the SASL mechanism of each type of a listener's authentication that has a fixed one.
var strimziMechanisms = map[string]string{"scram-sha-512": "SCRAM-SHA-512", "oauth": "OAUTHBEARER"}

func (r *reader) imply(place element, key, value string) {
	r.config.Implied = append(r.config.Implied, newSetting(key, value, place.file, place.line))
}

// implyFromStrimzi writes the listeners, the authorization and the tiered storage of a Kafka resource as the settings
// that the operator makes of them.
func (r *reader) implyFromStrimzi(spec element) {
	r.implyListeners(spec.get("listeners"))
	authorization := spec.get("authorization")
	switch kind := authorization.get("type"); kind.text() {
	case "":
	case "simple":
		r.imply(kind, authorizerKey, standardAuthorizer)
	default:
		r.imply(kind, authorizerKey, cmp.Or(authorization.get("authorizerClass").text(), kind.text()))
	}
	if users := authorization.get("superUsers"); !users.absent() {
		r.imply(users, "super.users", strings.Join(texts(users), ";"))
	}
	if tiered := spec.get("tieredStorage"); tiered.isMap() {
		r.imply(tiered, tieredKey, "true")
		manager := tiered.get("remoteStorageManager")
		r.imply(manager, "remote.log.storage.manager.class.name", manager.get("className").text())
		for _, field := range manager.get("config").fields() {
			r.imply(field, "rsm.config."+field.key, field.text())
		}
	}
}

func (r *reader) implyListeners(list element) {
	if list.absent() || list.isMap() {
		return
	}
	// The operator always puts mutual TLS between the nodes.
	addresses := []string{"REPLICATION-9091://:9091"}
	protocols := []string{"CONTROLPLANE-9090:SSL", "REPLICATION-9091:SSL"}
	r.imply(list, "inter.broker.listener.name", "REPLICATION-9091")
	r.imply(list, "controller.listener.names", "CONTROLPLANE-9090")
	r.imply(list, "listener.name.replication-9091."+clientAuthKey, "required")
	r.imply(list, "listener.name.controlplane-9090."+clientAuthKey, "required")
	for _, listener := range list.items() {
		port := listener.get("port").text()
		name := strings.ToUpper(listener.get("name").text() + "-" + port)
		protocol := "PLAINTEXT"
		if strings.EqualFold(listener.get("tls").text(), "true") {
			protocol = "SSL"
		}
		if r.implyAuthentication("listener.name."+strings.ToLower(name)+".", listener.get("authentication")) {
			protocol = "SASL_" + protocol
		}
		addresses = append(addresses, name+"://:"+port)
		protocols = append(protocols, name+":"+protocol)
	}
	r.imply(list, "listeners", strings.Join(addresses, ","))
	r.imply(list, protocolMapKey, strings.Join(protocols, ","))
}

// implyAuthentication reports whether the listener uses SASL.
func (r *reader) implyAuthentication(prefix string, authentication element) bool {
	kind := authentication.get("type")
	if mechanism, found := strimziMechanisms[kind.text()]; found {
		r.imply(kind, prefix+mechanismsKey, mechanism)
		return true
	}
	if kind.text() == "tls" {
		r.imply(kind, prefix+clientAuthKey, "required")
	}
	for _, field := range authentication.get("listenerConfig").fields() {
		r.imply(field, prefix+field.key, field.text())
	}
	return strings.EqualFold(authentication.get("sasl").text(), "true")
}

// implyLogDirs gives the brokers a log directory for each volume of the largest JBOD storage.
func (r *reader) implyLogDirs() {
	var largest element
	if len(r.strimzi.pools) == 0 {
		largest = r.strimzi.storage[""].get("volumes")
	}
	for _, pool := range r.strimzi.pools {
		volumes := r.strimzi.storage[pool.Name].get("volumes")
		if pool.Broker && pool.Count > 0 && len(volumes.items()) > len(largest.items()) {
			largest = volumes
		}
	}
	var dirs []string
	for _, volume := range largest.items() {
		dirs = append(dirs, fmt.Sprintf("/var/lib/kafka/data-%s", volume.get("id").text()))
	}
	if len(dirs) > 1 {
		r.imply(largest, "log.dirs", strings.Join(dirs, ","))
	}
}
