# shellcheck shell=sh disable=SC2034
# Sets `platform` to this machine's name in the releases' file names.
platform=$(uname -sm)
case $platform in
    'Linux x86_64') platform=linux-x86_64 ;;
    'Linux aarch64' | 'Linux arm64') platform=linux-aarch64 ;;
    'Darwin x86_64') platform=macos-x86_64 ;;
    'Darwin arm64') platform=macos-aarch64 ;;
esac
