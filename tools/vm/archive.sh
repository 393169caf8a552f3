# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Takes packages from Debian's archive into the current folder, and installs none.

apt_options=(-o APT::Sandbox::User="$(id -un)")

# The mirror that this machine's own packages come from.
mirror() {
	# shellcheck disable=SC2016 # apt's own variable
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | head -n 1
}

# use_archive SUITE ARCH: from now on, with lists of its own in ./apt.
use_archive() {
	mkdir -p apt/lists/partial
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(mirror) $1 main" \
		>apt/sources.list
	use_own_lists "$2"
}

# use_own_lists ARCH: those of ./apt/sources.list.
use_own_lists() {
	apt_options+=(
		-o Dir::Etc::SourceList="$PWD/apt/sources.list" -o Dir::Etc::SourceParts=-
		-o Dir::State::Lists="$PWD/apt/lists" -o Dir::State::Status=/dev/null
		-o Dir::Cache="$PWD/apt" -o APT::Architecture="$1" -o APT::Architectures="$1"
	)
	apt-get "${apt_options[@]}" -qq update --error-on=any
}

# dependencies PACKAGE PATTERN. Numbered kernel packages get retired, so their
# names come from the meta packages.
dependencies() {
	apt-cache "${apt_options[@]}" depends --important "$1" |
		awk -v want="$2" '$1 ~ /Depends:/ && $2 ~ want { print $2 }'
}

download() {
	apt-get "${apt_options[@]}" -qq download "$@"
}

unpack() {
	local package

	download "$@"
	for package in ./*.deb; do
		dpkg-deb -x "$package" .
		rm "$package"
	done
}
