# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # fetch-kernel sets $here, and archive.sh $apt_options
# fetch-kernel's recipes for arm64 guests.

# What the guest runs, and what the tools are built against.
arm64_packages=(
	bash dash coreutils diffutils findutils grep sed mawk tar gzip util-linux mount procps kmod
	busybox-static libc-bin base-passwd netbase binutils perl jq strace git python3
	linux-perf bpftrace
	libc6-dev libc6-dbg libbpf-dev libelf-dev libdw-dev libdebuginfod-dev libcapstone-dev
	libiberty-dev libjson-c-dev libxxhash-dev libzstd-dev zlib1g-dev libcmocka-dev systemtap-sdt-dev
)

# From now on, arm64's packages of this machine's own Debian suites, security updates included.
use_arm64() {
	mkdir -p apt/lists/partial apt/archives/partial
	# shellcheck disable=SC2016 # apt's own variables
	apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u |
		sed 's|^deb|& [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]|' \
			>apt/sources.list
	use_own_lists arm64
}

# fetch_arm64 FLAVOUR. Kbuild's own programs must be ones that run here.
fetch_arm64() {
	local kbuild

	use_arm64
	fetch_debian "$1"
	kbuild=$(dependencies "$(basename "$(readlink build)")" '^linux-kbuild')
	use_own_lists "$(dpkg --print-architecture)"
	unpack "$kbuild"
	rm -r apt
	printf '#!/bin/sh\nCROSS_COMPILE=aarch64-linux-gnu- exec "$@"\n' >enter
	chmod +x enter
}

fetch_arm64_vmlinux() {
	use_arm64
	fetch_vmlinux "$1"
	rm -r apt
}

# No package's scripts can run here, so the little that the guest needs of them is done by hand.
fetch_arm64_root() {
	local package folder link

	use_arm64
	apt-get "${apt_options[@]}" -o Debug::NoLocking=1 -qq install --download-only \
		--no-install-recommends "${arm64_packages[@]}"
	for package in apt/archives/*.deb; do
		dpkg-deb -x "$package" .
	done
	rm -r apt
	for folder in bin sbin lib; do
		cp -al "$folder" usr
		rm -r "$folder"
		ln -s "usr/$folder" .
	done
	# The cross linker follows these too.
	find usr/lib -type l -lname '/*' | while read -r link; do
		ln -sfnr ".$(readlink "$link")" "$link"
	done
	ln -s mawk usr/bin/awk
	cp usr/share/base-passwd/passwd.master etc/passwd
	cp usr/share/base-passwd/group.master etc/group
}
