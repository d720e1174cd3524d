# create|replace|append PATH: writes standard input there, and prints a sentence if there is something to know.
mode=$1 name=$2 path=$2
[[ $path == /* ]] || path=$PWD/$path
IFS= read -r -d '' new
for ((links = 0; links < 40; links++)); do
  link=$(readlink "$path") || break
  if [[ $link == /* ]]; then path=$link; else path=${path%/*}/$link; fi
done
mkdir -p "${path%/*}/" || exit 1
draft=${path%/*}/.mdstep-$$
trap 'rm -f "$draft"' EXIT

if [[ ! -e $path ]]; then
  (set -C && printf %s "$new" >"$draft") && mv "$draft" "$path" || exit 1
  exit
fi
[[ -f $path ]] || { echo "$name is not a regular file." >&2 && exit 1; }
old=$(cat "$path" && echo .) || exit 1
old=${old%.}
if [[ $old == "$new" || $old$'\n' == "$new" || ($mode == append && $'\n'$old$'\n' == *$'\n'"$new"*) ]]; then
  echo "$name holds this already."
  exit
fi

if [[ $mode == append ]]; then
  [[ -z $old || $old == *$'\n' ]] || new=$'\n'$new
  printf %s "$new" >>"$path" || exit 1
  exit
elif [[ $mode == create && -n $old ]]; then
  printf %s "$new" | diff -u "$path" - >&2
  exit 3
fi
: >>"$path" || exit 1
if [[ -n $old ]]; then
  # Not beside it, where a program that reads a whole folder would take the copy for a file of its own.
  kept=${XDG_STATE_HOME:-$HOME/.local/state}/mdstep/replaced/$(date +%Y%m%d-%H%M%S)-$$
  (umask 077 && mkdir -p "$kept") && cp "$path" "$kept/" || exit 1
  echo "The file that it replaced is kept as $kept/${path##*/}."
fi
# A new file in its place could not keep hard links, or another user as its owner.
if [[ -z $(find "$path" -links +1) && ($EUID == 0 || (-O $path && -G $path)) ]] && cp -p "$path" "$draft" 2>/dev/null; then
  printf %s "$new" >"$draft" && mv "$draft" "$path" 2>/dev/null && exit
  [[ $(cat "$draft" && echo .) == "$new." ]] || exit 1
fi
printf %s "$new" >"$path" || exit 1
