# Looks at the paths on standard input, each ended by a NUL. It needs only bash, stat, readlink and head.
paths=()
while IFS= read -r -d '' path; do paths+=("$path"); done

describe() {
  while (($#)); do
    stat -c '%f %s %u:%g %i %z %n' -- "${@:1:500}" 2>/dev/null
    shift $(($# < 500 ? $# : 500))
  done
}

case $1 in
  entries)
    # The first line counts the connections that found no route.
    { read -r -a names; read -r -a counts; } </proc/net/snmp
    for at in "${!names[@]}"; do [[ ${names[at]} != OutNoRoutes ]] || printf %s "${counts[at]}"; done
    echo
    describe "${paths[@]}"
    ;;
  trees)
    echo 0
    shopt -s dotglob nullglob
    for ((next = 0; next < ${#paths[@]}; next++)); do
      path=${paths[next]}
      [[ -L $path || ! -d $path ]] || paths+=("$path"/*)
    done
    describe "${paths[@]}"
    ;;
  contents)
    # Each is followed by the separator, which is random.
    for path in "${paths[@]}"; do
      if [[ -L $path ]]; then readlink -n -- "$path"; else head -c "$3" -- "$path"; fi 2>/dev/null
      printf %s "$2"
    done
    ;;
esac
exit 0
