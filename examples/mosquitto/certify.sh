#!/bin/sh
# A private CA, and certificates from it, in the current folder. Keep ca.key off the network.
#
#   certify.sh broker DNS:broker.example.org    or IP:192.0.2.7; several, joined by commas
#   certify.sh lab-1                            a door, by its name; or any user of the acl file
set -eu
umask 077

name=${1:?usage: certify.sh NAME [DNS:HOST]}
case $name in
    ca | *[!a-z0-9_-]* | -*) echo "certify.sh: a name is made of a-z, 0-9, _ and -, and is not ca" >&2; exit 2 ;;
esac
if [ -e "$name.key" ]; then
    echo "certify.sh: $name.key exists; move it away to renew" >&2
    exit 2
fi

issue() {
    file=$1
    shift
    openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc \
        -keyout "$file.key" -out "$file.crt" -addext subjectKeyIdentifier=hash "$@"
    chmod 644 "$file.crt"
}

[ -e ca.key ] || issue ca -subj "/CN=livegate CA" -days 7300 \
    -addext basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign,cRLSign

if [ $# -gt 1 ]; then
    set -- -addext extendedKeyUsage=serverAuth -addext "subjectAltName=$2"
else
    set -- -addext extendedKeyUsage=clientAuth
fi
issue "$name" -subj "/CN=$name" -days 1825 -CA ca.crt -CAkey ca.key \
    -addext basicConstraints=critical,CA:FALSE -addext authorityKeyIdentifier=keyid "$@"
