#!/bin/sh
# Builds the example applications into DIR, and writes nothing into the source folder.
set -eu

usage() {
	echo "usage: $0 DIR [python] [java] [node] [go]" >&2
	exit 2
}

build_python() {
	python3 -m venv "$out/venv"
	"$out/venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$src/requirements.txt"
	cp "$src/orders.py" "$src/worker.py" "$out"
}

build_java() {
	mvn --batch-mode --quiet --file "$src/pom.xml" dependency:copy-dependencies \
		-DoutputDirectory="$out/jars" -Dmdep.stripVersion -DoverWriteReleases
	mkdir -p "$out/java"
	# The -XD option silences the warnings about sun.misc.Signal, which the JDK keeps because it has no replacement.
	javac -XDignore.symbol.file -classpath "$out/jars/*" -d "$out/java" "$src"/*.java
	cp "$src/simplelogger.properties" "$out/java"
}

build_node() {
	mkdir -p "$out/node"
	cp "$src/package.json" "$src/orders.js" "$out/node"
	(cd "$out/node" && npm install --loglevel=error --no-audit --no-fund --no-package-lock)
}

build_go() {
	for name in kafkago sarama; do
		(cd "$src/$name" && CGO_ENABLED=0 GOWORK=off go build -trimpath -buildvcs=false -o "$out/$name" .)
	done
}

case ${1-} in '' | -*) usage ;; esac
dir=$1
shift
[ $# -gt 0 ] || set -- python java node go
for part; do
	case $part in python | java | node | go) ;; *) usage ;; esac
done

mkdir -p "$dir"
src=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd -P)
out=$(CDPATH='' cd -- "$dir" && pwd -P)
case $out/ in "$src"/*)
	echo "$0: DIR must be outside $src" >&2
	exit 2
	;;
esac

for part; do
	"build_$part"
done
