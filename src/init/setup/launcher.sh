#!/bin/sh
# Starts the agent-loop that Composer installed, with no PHP in between. `agent-loop init setup` wrote this.
package=@PACKAGE@
root=${0%/*}/../..
export AGENT_LOOP_PROGRAM=.agent-loop/bin/agent-loop
[ ! -f "$root/$package/launch.sh" ] || exec sh "$root/$package/launch.sh" "$@"

# A new worktree has no packages yet, so it borrows those of another.
project=$(git -C "$root" rev-parse --show-prefix 2>/dev/null)
launch=$(git -C "$root" worktree list --porcelain 2>/dev/null | while IFS= read -r line; do
    file=${line#worktree }/$project$package/launch.sh
    if [ -f "$file" ]; then
        printf '%s' "$file"
        break
    fi
done)
[ -z "$launch" ] || exec sh "$launch" "$@"

echo "agent-loop: it is not installed in this clone; ask a person to run 'composer install'" >&2
exit 1
