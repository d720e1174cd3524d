# MODE SHELL_PID: signals a shell, or what it runs, where mdstep cannot: on another system, or once mdstep is dead.
mode=$1 shell=$2
[ "$shell" -gt 1 ] || exit 1

# The process group that has the shell's terminal, unless that is the shell's own.
signal_job() {
  if [ -r "/proc/$shell/stat" ]; then
    read -r stat <"/proc/$shell/stat"
    set -- "$1" ${stat##*) }
    job=$7
  else
    job=$(ps -o tpgid= -p "$shell" | tr -d ' ')
  fi
  [ "${job:-0}" -gt 1 ] && [ "$job" != "$shell" ] && kill -s "$1" -- "-$job"
}

hang_up() {
  # Stopped first, so that it cannot go on to the step's next command.
  kill -s STOP "$shell"
  signal_job KILL
  kill -s HUP "$shell"
  kill -s CONT "$shell"
  for process in /proc/[0-9]*; do
    read -r stat <"$process/stat" || continue
    set -- ${stat##*) }
    [ "${4-}" != "$shell" ] || kill -s HUP "${process#/proc/}"
  done
  for _ in 1 2 3 4 5 6 7 8 9 10; do
    kill -0 "$shell" || return 0
    sleep 0.1
  done
  kill -s KILL "$shell"
}

if [ "$mode" = watch ]; then
  # Its output is the terminal, held open so that no program sees the end of input. Its input ends when mdstep dies.
  trap '' HUP INT TERM
  read -r _ || hang_up
  exit
fi

while printf '\006' && read -r action; do
  case $action in
    interrupt) signal_job 0 && kill -s URG "$shell" ;;
    terminate) kill -s URG "$shell"; signal_job TERM ;;
    kill) signal_job KILL ;;
    end) hang_up ;;
  esac
done
