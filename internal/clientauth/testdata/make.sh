#!/bin/sh
# Makes the stores in this folder with keytool (Java 17) and OpenSSL 3. Their keys and passwords protect nothing.
set -eu
cd "$(dirname "$0")"
rm -f ./*.jks ./*.p12 ./*.pem
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

all="-keystore $work/all.p12 -storepass store-secret"
new="-genkeypair -keyalg EC -validity 36500 $all"
keytool $new -alias ca -dname CN=test-ca -ext bc:c
keytool $new -alias broker -dname CN=broker -signer ca -ext san=ip:127.0.0.1
keytool $new -alias client -dname CN=client -signer ca
keytool -exportcert -rfc $all -alias ca -file ca.pem

copy="-importkeystore -srckeystore $work/all.p12 -srcstorepass store-secret -deststorepass store-secret"
keytool $copy -srcalias broker -destkeystore broker.p12
keytool $copy -srcalias client -destkeystore client.p12
keytool $copy -srcalias client -destkeystore client.jks -deststoretype JKS -destkeypass key-secret

trust="-importcert -noprompt -alias ca -file ca.pem -storepass store-secret"
keytool $trust -keystore trust.jks -storetype JKS
keytool $trust -keystore trust.p12 -storetype PKCS12
cp client.p12 both.p12
keytool $trust -keystore both.p12

openssl pkcs12 -in client.p12 -passin pass:store-secret -noenc -out client.pem
openssl pkcs12 -export -in client.pem -passout pass:store-secret -out openssl.p12
openssl pkcs12 -export -legacy -in client.pem -passout pass:store-secret -out openssl-legacy.p12
openssl pkcs12 -export -nokeys -in ca.pem -passout pass:store-secret -out openssl-trust.p12
openssl pkcs8 -topk8 -in client.pem -passout pass:key-secret -out key-aes.pem
openssl pkcs8 -topk8 -v1 PBE-SHA1-3DES -in client.pem -passout pass:key-secret -out key-3des.pem
