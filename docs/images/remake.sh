#!/bin/sh
# Remakes the pictures of the sample cluster's pages. Run it from the top of the repository.
# It needs chromium and pngquant, and the Inter font for the same look.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for command in audit plan "savings --owned 5 --price 2500"; do
	page=${command%% *}
	# shellcheck disable=SC2086 # The command has flags.
	go run ./cmd/oc-infra $command --from examples/cluster -o html >"$work/$page.html"
	chromium --headless --no-sandbox --hide-scrollbars --user-data-dir="$work/profile" \
		--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' \
		--window-size=1100,1000 --screenshot="$work/$page.png" "file://$work/$page.html"
	pngquant --force --strip --output "docs/images/$page.png" "$work/$page.png"
done
