#!/usr/bin/env bash
# Packs a release for this machine's architecture: deploy/release.sh v1.2.3 [FOLDER]
set -euo pipefail
umask 022

version=${1:-}
if [[ $# -gt 2 || ! $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]]; then
	echo "usage: $0 VERSION [FOLDER], with a version such as v1.2.3 or v1.2.3-rc.1" >&2
	exit 2
fi
root=$(realpath "$(dirname "$0")/..")
out=$(realpath -m -- "${2:-$root/dist}")
cd "$root"
export CGO_ENABLED=1

name=perfbot-$version-linux-$(go env GOARCH)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
stage=$scratch/$name
mkdir -p "$out" "$stage/completions"

go build -trimpath -ldflags "-X main.release=$version" -o "$stage/perfbot" ./cmd/perfbot
for shell in bash fish zsh; do
	"$stage/perfbot" completion "$shell" >"$stage/completions/perfbot.$shell"
done
git ls-files -z README.md LICENSE docs deploy/perfbot.{service,toml} deploy/prometheus-alerts.yml deploy/python ':!*/tests/*' |
	xargs -0 cp --parents -t "$stage"

# licences NAME FOLDER [FIND-OPTION...] copies the folder's licences and notices.
licences() {
	local into=$stage/licenses/$1
	mkdir -p "$into"
	(cd "$2" && find . "${@:3}" -type f ! -name '*.go' ! -name '*.sh' ! -path '*/testdata/*' \
		\( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -name PATENTS \) \
		-exec cp --parents --no-preserve=mode -t "$into" {} +)
	if [[ -z $(ls "$into") ]]; then
		echo "$1 has no licence file, so it cannot be shipped" >&2
		exit 1
	fi
}
licences go "$(go env GOROOT)" -maxdepth 1
go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/perfbot | sort -u |
	while read -r module folder; do licences "$module" "$folder"; done
# Those of the files that the binary embeds, such as the pages' scripts.
git ls-files -z ':(icase)internal/*licen[cs]e*' ':!*/testdata/*' | xargs -0r cp --parents -t "$stage/licenses"

# Fixed order, owners and times give the same bytes for the same commit and toolchain.
tar -C "$scratch" -c --sort=name --owner=0 --group=0 --numeric-owner --mode=go=rX \
	--mtime="@$(git log -1 --format=%ct)" "$name" | gzip -9n >"$scratch/$name.tar.gz"
mv "$scratch/$name.tar.gz" "$out"
(cd "$out" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
echo "$out/$name.tar.gz"
