#!/bin/sh
# Becomes the agent-loop binary for this machine: the one in the package, or else a download that
# matches the package's checksum. Downloads lie outside vendor/, which must not change under a task.
package=${0%/*}
# shellcheck source=.github/composer/platform.sh
. "$package/platform.sh"

fail() {
    printf 'agent-loop: %s\nhint: %s\n' "$1" "$2" >&2
    exit 1
}

# The first of two programs is usual on Linux and macOS; the second stands in on Alpine or older macOS.
fetch() {
    if command -v curl >/dev/null; then curl -fsSL --retry 2 -o "$2" "$1"; else wget -qO "$2" "$1"; fi
}
sha256() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi
}

download() (
    read -r url <"$package/download-url"
    if ! mkdir -p "$folder" || ! partial=$(mktemp -d "$folder/partial.XXXXXX"); then
        fail "cannot keep the binary in $folder" 'set XDG_CACHE_HOME to a folder that you may write to'
    fi
    trap 'rm -rf "$partial"' EXIT
    trap 'exit 1' HUP INT TERM
    echo "agent-loop: downloading $url/$archive" >&2
    fetch "$url/$archive" "$partial/$archive" ||
        fail "cannot download $url/$archive" 'check the network, and that curl or wget is installed'
    found=$(sha256 <"$partial/$archive")
    [ "${found%% *}" = "$checksum" ] ||
        fail "the download does not match the package's checksum, and was deleted" 'try again; if it stays so, do not trust that address'
    # The rename is the last step, so a parallel start never finds half a binary.
    tar -xzf "$partial/$archive" -C "$partial" agent-loop && mv -f "$partial/agent-loop" "$binary"
)

binary=$package/binaries/$platform/agent-loop
if [ ! -f "$binary" ]; then
    archive=agent-loop-$platform.tar.gz
    checksum=
    if [ -f "$package/SHA256SUMS" ]; then
        while read -r sum name; do
            [ "$name" != "$archive" ] || checksum=$sum
        done <"$package/SHA256SUMS"
    fi
    [ -n "$checksum" ] ||
        fail "this package has no binary for $platform" 'releases cover Linux and macOS on x86-64 and Arm; on Windows use WSL, and elsewhere build agent-loop with Cargo'
    folder=${XDG_CACHE_HOME:-${HOME:-}/.cache}/agent-loop/$checksum
    binary=$folder/agent-loop
    [ -f "$binary" ] || download </dev/null >&2 || exit 1
fi
# Without the unzip program, Composer loses the files' modes.
[ -x "$binary" ] || chmod +x "$binary" || fail "$binary is not executable" 'make it so with chmod +x'

# The commands that agent-loop suggests must run as they are printed.
if command -v agent-loop >/dev/null; then unset AGENT_LOOP_PROGRAM; fi
exec "$binary" "$@"
