#!/bin/sh
# Usage: install.sh [VERSION [FOLDER]]
#
# Unpacks a release's bundle as FOLDER/landfall, after checking it against the release's checksums.
# The defaults are the latest release and ~/.local/share. LANDFALL_RELEASES names a mirror.
set -eu

die() { echo "install.sh: $*" >&2 && exit 1; }

main() {
	releases=${LANDFALL_RELEASES:-https://github.com/landfall/landfall/releases}
	folder=${2:-$HOME/.local/share}
	case ${1:-latest} in
	latest) from=$releases/latest/download ;;
	*) from=$releases/download/v${1#v} ;;
	esac
	platform=$(uname -sm | tr 'A-Z ' 'a-z-' | sed 's/x86_64/amd64/; s/aarch64/arm64/')
	if [ -e "$folder/landfall" ] && [ ! -d "$folder/landfall/components/$platform" ]; then
		die "$folder/landfall is there already, and is not a bundle; name another folder"
	fi

	mkdir -p "$folder"
	work=$(mktemp -d "$folder/.landfall-XXXXXX")
	trap 'rm -rf "$work"' EXIT
	curl -fsSL -o "$work/all" "$from/checksums.txt" || die "there is no release at $from"
	grep -- "-bundle-$platform.tar.gz\$" "$work/all" >"$work/checksum" || die "the release has no bundle for $platform"
	archive=$(sed 's/.*[ /]//' "$work/checksum")
	curl -fsSL -o "$work/$archive" "$from/$archive"
	sha256=$(command -v sha256sum || echo shasum -a 256)
	(cd "$work" && $sha256 -c checksum >/dev/null) || die "$archive does not match its checksum"
	tar -xzof "$work/$archive" -C "$work"
	rm -rf "$folder/landfall"
	mv "$work/landfall" "$folder"
	echo "Installed. Add $folder/landfall to your PATH."
}

# Last, so that a download that was cut short runs nothing.
main "$@"
