#!/bin/sh
# Stands in for sudo where the user is already root and the real one is missing or cannot work.
user=root shell= background=
while [ $# -gt 0 ]; do
  case $1 in
    --) shift; break ;;
    --user=*) user=${1#*=} ;;
    --user) user=$2; shift ;;
    --login | --shell) shell=1 ;;
    --background) background=1 ;;
    --list) exit 0 ;;
    --group | --prompt) shift ;;
    --*) ;;
    -?*)
      letters=${1#-}
      while [ -n "$letters" ]; do
        rest=${letters#?}
        case $letters in
          [ugpCT]*)
            [ -n "$rest" ] || { rest=$2; shift; }
            case $letters in u*) user=$rest ;; esac
            break
            ;;
          [is]*) shell=1 ;;
          b*) background=1 ;;
          l*) exit 0 ;;
        esac
        letters=$rest
      done
      ;;
    *) break ;;
  esac
  shift
done
[ $# -gt 0 ] || { [ -n "$shell" ] || exit 0; set -- bash; }
set -- env "$@"
case $user in
  root | '#0') ;;
  *) set -- su -s /bin/sh "$user" -c 'exec "$@"' -- sh "$@" ;;
esac
[ -n "$background" ] || exec "$@"
"$@" &
