#!/bin/sh
# Runs the guest's tests. xtask/src/machines sets the variables, each a list with commas.
set -eu
IFS=,
echo "booted $(uname -r)"
mkdir /scratch
export FSYNCTOP_TEST_BINARY=/usr/bin/fsynctop FSYNCTOP_TEST_SCRATCH=/scratch
export FSYNCTOP_TEST_SERVERS=/usr/sbin/mariadbd

for part in $FSYNCTOP_TEST_PARTS; do
    echo "part $part"
    case $part in
    probe=*) FSYNCTOP_HOOK=${part#*=} /tests/guest --color=never --test-threads=1 probe:: ;;
    *) /tests/guest --color=never --test-threads=1 --nocapture "machine::$part::" ;;
    esac
done
echo "the guest's tests passed"
