# A PreToolUse guard: denies any command that contains `git clean -f`.
if grep -q 'git clean -f'; then
    echo 'That would delete untracked files. List them with `git clean -nd`. [forced-clean]' >&2
    exit 2
fi
