#!/bin/sh
# Stands in for sudo where the real one is missing or cannot work. It grants nothing on the machine.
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
[ "$user" != '#0' ] || user=root
if [ -e /dev/.mdstep/apt.conf ]; then
  # A rehearsal that knows one user. A namespace within it gives that user another name, and power over the view's files.
  [ "$(id -u)" = 0 ] || : >/dev/.mdstep/used
  account=$(getent passwd "${user#\#}") || { echo "sudo: unknown user $user" >&2; exit 1; }
  IFS=: read -r name _ uid gid _ home _ <<END
$account
END
  export SUDO_USER="$(id -un 2>/dev/null)" SUDO_UID="$(id -u)" SUDO_GID="$(id -g)" USER="$name" LOGNAME="$name" HOME="$home"
  export PATH="$PATH:/usr/local/sbin:/usr/sbin:/sbin" APT_CONFIG=/dev/.mdstep/apt.conf
  [ "$uid" = "$SUDO_UID" ] || set -- unshare --map-user="$uid" --map-group="$gid" --keep-caps -- "$@"
elif [ "$user" != root ]; then
  set -- su -s /bin/sh "$user" -c 'exec "$@"' -- sh "$@"
fi
[ -n "$background" ] || exec "$@"
"$@" &
