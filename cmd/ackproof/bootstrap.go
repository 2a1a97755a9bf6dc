package main

import (
	"net"
	"strconv"
	"strings"
)

// bootstrapAddresses demands a host and a port, because the client would guess either. It drops a PROTOCOL:// prefix,
// as Java's client does.
func bootstrapAddresses(list string) ([]string, error) {
	var addresses []string
	for address := range strings.SplitSeq(list, ",") {
		address = strings.TrimSpace(address)
		if _, bare, prefixed := strings.Cut(address, "://"); prefixed {
			address = bare
		}
		host, port, _ := net.SplitHostPort(address)
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 || host == "" || strings.ContainsAny(host, "/@ ") {
			return nil, badUsage("--bootstrap takes HOST:PORT, or several with commas between")
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}
