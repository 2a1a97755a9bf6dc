package main

import (
	"net"
	"strconv"
	"strings"
)

// bootstrapAddresses demands a host and a port, because the client would guess either. It drops a PROTOCOL:// prefix,
// as Java's client does.
func bootstrapAddresses(flag, list string) ([]string, error) {
	var addresses []string
	for address := range strings.SplitSeq(list, ",") {
		address = strings.TrimSpace(address)
		if _, bare, prefixed := strings.Cut(address, "://"); prefixed {
			address = bare
		}
		host, port, _ := net.SplitHostPort(address)
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 || host == "" || strings.ContainsAny(host, "/@ ") {
			return nil, badUsage("%s takes HOST:PORT, or several with commas between", flag)
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}
