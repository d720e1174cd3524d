# The GitHub Action's one step: turns its inputs into a command line.
set -euo pipefail

case $INPUT_COMMAND in
  audit) words=(audit) ;;
  run) words=(run --yes) ;;
  test) words=(test) ;;
  *) echo "The command must be audit, run or test." >&2; exit 2 ;;
esac
if [[ $INPUT_COMMAND != run && $INPUT_ARGUMENTS != *--format* ]]; then
  words+=(--format github)
fi
while IFS= read -r line; do
  [ -z "$line" ] || words+=("$line")
done <<<"$INPUT_ARGUMENTS"$'\n--\n'"$INPUT_PATH"
exec mdstep "${words[@]}"
