# Destinations, read as sandwatch.policy.hosts reads them. Rego cannot normalise an international
# name, so one that is not in its xn-- form is unreadable: no list allows it and any block stops it.
package sandwatch.hosts

import rego.v1

url_pattern := `(?s)^([A-Za-z][A-Za-z0-9+.-]*)://(?:[^/?#\\@[:^graph:]]*@)?([^/?#\\@]*)(?:[/?#].*)?$`

scheme_ports := {"http": "80", "ws": "80", "https": "443", "wss": "443"}

# Undefined unless the text is a host, host:port or URL.
parse(text) := read(url[2], object.get(scheme_ports, lower(url[1]), "0")) if {
	url := groups(url_pattern, text)
} else := read(text, "443")

read(authority, default_port) := {"host": host, "port": port} if {
	regex.match(`^[[:graph:]]+$`, authority)
	[name, digits] := host_and_port(authority, default_port)
	host := trim_suffix(lower(name), ".")
	valid(host)
	port := to_number(groups(`^0*([1-9][0-9]*)$`, digits)[1])
	count(digits) <= 5
	port < 65536
}

host_and_port(authority, default_port) := [found[1], default_port] if {
	found := groups(`^\[([^\]]*:[^\]]*)\]$`, authority)
} else := [found[1], found[2]] if {
	found := groups(`^\[([^\]]*:[^\]]*)\]:(.*)$`, authority)
} else := [found[1], found[2]] if {
	found := groups(`^([^:]*):([^:]*)$`, authority)
} else := [authority, default_port]

valid(host) if is_address(host)

valid(host) if {
	count(host) <= 253
	regex.match(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`, host)

	# Resolvers read a name that ends like this as an address.
	not regex.match(`(^|\.)([0-9]+|0x[0-9a-f]*)$`, host)
}

is_address(host) if net.cidr_is_valid(concat("/", [host, "32"]))

# A rule has a `port` (0 is any), and a `name`, a `suffix` or a `network`.
matches(rules, destination) if {
	some rule in rules
	rule.port in {0, destination.port}
	names(rule, destination.host)
}

names(rule, host) if rule.name == host

names(rule, host) if endswith(host, rule.suffix)

names(rule, host) if {
	is_address(host)
	net.cidr_contains(rule.network, host)
}

groups(pattern, text) := regex.find_all_string_submatch_n(pattern, text, 1)[0]
