#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The work of a guest of selftests/fleet/run. It runs the step that it is given.
set -euxo pipefail
trap 'sleep 1; busybox reboot -f' EXIT
export PATH=/usr/sbin:/usr/bin HOME=/root
exec &>/dev/console
mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing
mountpoint -q /sys/kernel/security || mount -t securityfs securityfs /sys/kernel/security
grep -F '[integrity]' /sys/kernel/security/lockdown

# fails TEXT COMMAND...
fails() {
	if "${@:2}" >/run/out 2>&1; then
		exit 1
	fi
	grep -F "$1" /run/out
}

is_refused_and_enrols_its_key() {
	fails 'modprobe ktrace' ktrace probe syscall:getpid -- true
	[[ $(</proc/sys/kernel/tainted) == 0 ]]
	fails 'Key was rejected by service' modprobe ktrace
	modprobe efivarfs
	mount -t efivarfs efivarfs /sys/firmware/efi/efivars
	printf 'ktrace\nktrace\n' | mokutil --import /var/lib/dkms/mok.pub
}

traces() {
	modprobe ktrace
	# Out of tree, and not unsigned.
	[[ $(</proc/sys/kernel/tainted) == 4096 ]]
	ktrace status
	ktrace strace -o /run/out -e trace=chdir env -C /etc true
	grep -F 'chdir("/etc")' /run/out
	ktrace run -e 'kretprobe:vfs_mkdir { printf("made %s\n", comm); }' -c 'mkdir /run/new' >/run/out
	grep -x 'made mkdir' /run/out
}

traces_completely() {
	traces
	mkfifo /run/go
	sh -c 'read -r line; : </etc/passwd' <>/run/go &
	/root/reader $! kprobe:do_sys_open >/run/out 2>/run/err &
	until grep coverage /run/err; do
		kill -0 $!
		sleep 0.2
	done
	grep -x 'kprobe:do_sys_open: coverage complete' /run/err
	fuser /dev/ktrace
	fails 'in use' rmmod ktrace
	echo >/run/go
	wait $!
	# Only an inlined copy runs, which a plain probe would miss.
	[[ $(grep -c ' do_sys_open __x64_sys_openat+' /run/out) == 1 ]]
	rmmod ktrace
	[[ $(</proc/sys/kernel/tainted) == 4096 ]]
	modprobe ktrace
}

runs_as_a_service() {
	local file=/var/lib/prometheus/node-exporter/folders.prom made=0

	mkdir -p /etc/ktrace "${file%/*}"
	echo 'kprobe:vfs_mkdir { @made[comm] = count(); }' >/etc/ktrace/folders.bt
	cp /usr/share/doc/ktrace/examples/ktrace@.service /etc/systemd/system
	systemctl enable --now ktrace@folders
	for _ in {1..60}; do
		made=$((made + 1))
		mkdir "/run/folder$made"
		! grep -sE 'made.*"mkdir"\} [1-9]' "$file" || break
		sleep 1
	done
	grep made "$file" || journalctl -u ktrace@folders
	systemctl stop ktrace@folders
	((made < 60))
	[[ ! -e $file && $(systemctl show -P Result ktrace@folders) == success ]]
}

traces_and_is_purged() {
	traces
	fails 'coverage is unknown' ktrace probe --require-complete kprobe:vfs_read -- true
	rm -r /var/lib/ktrace
	dpkg --purge ktrace ktrace-dkms libktrace-dev libktrace-symbols0 libktrace0
	rmmod ktrace
	[[ -z $(find / /run -xdev '(' -name 'ktrace*' -o -name 'libktrace*' ')' | tee /dev/stderr) ]]
	fails 'not found' modprobe ktrace
}

"$1"
set +x
echo "$1 passed"
