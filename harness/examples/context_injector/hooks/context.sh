# A SessionStart injector: what it prints is added to the model's context.
cd "$CLAUDE_PROJECT_DIR" || exit 1
echo "Branch: $(git branch --show-current)"
if [ -f TODO.md ]; then
    echo "Open tasks: $(cat TODO.md)"
fi
