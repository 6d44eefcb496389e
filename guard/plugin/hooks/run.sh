#!/bin/sh
# Passes the payload to the hookrail binary. A released plugin has its own in bin/. An agent started from a
# desktop often lacks the shell's PATH, so the usual install directories are tried too.
for program in "${0%/*}/../bin/hookrail" hookrail "${CARGO_HOME:-$HOME/.cargo}/bin/hookrail" \
    "$HOME/.local/bin/hookrail" "$HOME/.local/share/hookrail/bin/hookrail"; do
    if command -v "$program" >/dev/null 2>&1; then
        exec "$program" hook --plugin
    fi
done
cat >/dev/null 2>&1
echo '{"systemMessage":"Hookrail is not guarding this session: the hookrail binary is missing. Install it with `cargo install --locked --path guard` in a checkout of Hookrail, or put a release binary on PATH."}'
