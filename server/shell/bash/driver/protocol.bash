# The far side of the shell driver, for bash 3.2 and later; docs/driver.md describes it. This part reads requests and
# writes frames.
#
# The driver runs inside PROMPT_COMMAND. There bash survives errors as an interactive shell does, yet prints no prompts
# or job notices. Steps can redefine any command, set any option and change IFS or PATH, so the driver uses only
# keywords and `builtin`, and text that is parsed later escapes its commands against aliases.
# Descriptor 255 is bash's own copy of the terminal, which programs do not inherit.

builtin set +euvx +o history +H
builtin trap - ERR DEBUG RETURN
builtin unset HISTFILE MAILCHECK MDSTEP_DRIVER __mdstep_driver
{ builtin : <&255; } 2>/dev/null || exec 255<&0

__mdstep_line=0 __mdstep_status=0 __mdstep_finished=0 __mdstep_report='\__mdstep_send_all' __mdstep_request=()
__mdstep_key=$__mdstep_nonce.$__mdstep_level

__mdstep_frame() {
  builtin printf '\033]7770;%s;%s\033]7770;%s.' "$__mdstep_nonce" "$__mdstep_level$1" "$__mdstep_nonce"
}

# Sends a command's output as frames of one kind.
__mdstep_send() {
  if [[ -z $__mdstep_has_jobs ]]; then
    builtin printf '\033]7770;%s;%s' "$__mdstep_nonce" "$__mdstep_level$1"
    builtin "${@:2}"
    builtin printf '\033]7770;%s.' "$__mdstep_nonce"
  else
    # A job may print at any moment, so each line goes in one write. The substitution keeps `$!` as it is.
    builtin : "$(builtin "${@:2}" | while builtin read -r; do __mdstep_frame "+$REPLY"; done >&255)"
    __mdstep_frame "$1"
  fi
}

__mdstep_send_place() {
  __mdstep_send D pwd
  __mdstep_send M umask
}

__mdstep_send_all() {
  __mdstep_send_place
  if ((BASH_VERSINFO > 3)); then
    __mdstep_send V declare -p
  else
    builtin eval '\__mdstep_send V declare -p' '"${!'{{A..Z},{a..z},_}'@}"'
  fi
  __mdstep_send F declare -f
  __mdstep_send A alias -p
}

__mdstep_send_report() {
  builtin local __mdstep_has_jobs=$__mdstep_relayed
  ! builtin jobs %% >/dev/null || __mdstep_has_jobs=1
  builtin eval "$__mdstep_report"
  __mdstep_report=
}

# Reports the last step, then obeys requests until one has prepared the next. Every step pays for each command here.
__mdstep_next() {
  [[ -z $__mdstep_report ]] || __mdstep_send_report >&255 2>/dev/null
  ! builtin read -u 255 -t 0 || __mdstep_return_input <&255 >&255
  builtin local REPLY
  __mdstep_text= __mdstep_relayed=
  while [[ -z $__mdstep_text ]]; do
    # The frame is the prompt, so it is sent only once echo is off. A time limit slows `read`, so there is one
    # only to override TMOUT.
    builtin read -u 255 -r -s ${TMOUT:+"-t86400"} 2>&255 -p $'\033'"]7770;$__mdstep_nonce;${__mdstep_level}R\
$__mdstep_line $__mdstep_status $__mdstep_at $__mdstep_finished"$'\033'"]7770;$__mdstep_nonce." ||
      { [[ -t 255 ]] || builtin exit 129; builtin continue; }
    case $REPLY in
      *"#$__mdstep_key="*)
        builtin printf -v REPLY %b "${__mdstep_request[@]}" "${REPLY#*"#$__mdstep_key="}"
        __mdstep_line=$((__mdstep_line + 1)) __mdstep_request=() __mdstep_status=0 __mdstep_at=0 __mdstep_finished=0
        builtin eval "$REPLY"
        ;;
      *"#$__mdstep_key+"*) __mdstep_line=$((__mdstep_line + 1)) __mdstep_request+=("${REPLY#*"#$__mdstep_key+"}") ;;
      # Anything else was typed for a step and came too late, or was meant for a shell that has ended.
      *) __mdstep_frame "U$REPLY" >&255 ;;
    esac
  done
}

# Hands back the lines that the step did not read.
__mdstep_return_input() {
  builtin local REPLY
  while [[ -t 0 ]] && builtin read -t 0; do
    builtin read -r -t 1 && __mdstep_frame "U$REPLY"
  done
}

# Sends standard output through `__mdstep_relay` for one step, so that it can be told from standard error.
__mdstep_keep_output() {
  # The relay is no child of this shell, or a bare `wait` would wait for it.
  # Before bash 5.1, POSIX mode cannot parse this. The step's whole output then stands in.
  builtin eval 'exec 253>&1 > >(\__mdstep_relay <&0 >&255 2>/dev/null &)' 2>/dev/null || builtin return 0
  __mdstep_relayed=open
}

# Each frame fits in one write, so that no other output lands inside it.
__mdstep_relay() {
  builtin trap '' INT
  builtin local LC_ALL=C IFS= TMOUT=0 REPLY
  while builtin read -r -n 900; do
    case $REPLY in
      *$'\036') __mdstep_frame "O${REPLY%?}"; __mdstep_frame Z ;;
      *) if ((${#REPLY} < 900)); then __mdstep_frame "L$REPLY"; else __mdstep_frame "O$REPLY"; fi ;;
    esac
  done
}
