# The far side of the shell driver, for bash 3.2 and later; docs/shell.md describes the protocol.
#
# It runs inside PROMPT_COMMAND. There bash survives errors as an interactive shell does, yet prints no prompts or job
# notices. Steps can redefine any command, set any option and change IFS or PATH, so this file uses only keywords and
# `builtin`, and text that is parsed later escapes its commands against aliases.
# Descriptor 255 is bash's own copy of the terminal, which programs do not inherit.

builtin set +o history +H
builtin unset HISTFILE MAILCHECK MDSTEP_DRIVER __mdstep_driver
{ builtin : <&255; } 2>/dev/null || command exec 255<&0

__mdstep_line=0 __mdstep_status=0 __mdstep_running= __mdstep_report=- __mdstep_options= __mdstep_last_word=
__mdstep_pipes= __mdstep_back= __mdstep_scratch= __mdstep_debug_trap= __mdstep_int_trap= __mdstep_err_action=
__mdstep_err_level=0 __mdstep_unwinding= __mdstep_unwind= __mdstep_text= __mdstep_mode= __mdstep_traps=
__mdstep_request=()

__mdstep_open() { builtin printf '\033]7770;%s;%s' "$__mdstep_nonce" "$1"; }
__mdstep_shut() { builtin printf '\033]7770;%s.' "$__mdstep_nonce"; }
__mdstep_frame() { builtin printf '\033]7770;%s;%s\033]7770;%s.' "$__mdstep_nonce" "$1" "$__mdstep_nonce"; }

# Sends a command's output as frames of one kind.
__mdstep_send() {
  if [[ -z $__mdstep_has_jobs ]]; then
    __mdstep_open "$1"; builtin "${@:2}"; __mdstep_shut
  else
    # A job may print at any moment, so each line goes in one write. The substitution keeps `$!` as it is.
    builtin : "$(builtin "${@:2}" | while builtin read -r; do __mdstep_frame "+$REPLY"; done >&255)"
    __mdstep_frame "$1"
  fi
}

__mdstep_send_state() {
  builtin local __mdstep_has_jobs= REPLY
  ! builtin jobs %% >/dev/null || __mdstep_has_jobs=1
  case $__mdstep_report in
    -)
      __mdstep_send D pwd
      if ((BASH_VERSINFO > 3)); then
        __mdstep_send V declare -p
      else
        builtin eval '\__mdstep_send V declare -p' '"${!'{{A..Z},{a..z},_}'@}"'
      fi
      __mdstep_send F declare -f
      __mdstep_send A alias -p
      ;;
    *) builtin eval "\\__mdstep_send N declare -p $__mdstep_report" ;;
  esac
  __mdstep_report=
}

# Reports the last step, then obeys requests until one has prepared the next. Every step pays for each command here.
__mdstep_next() {
  [[ -z $__mdstep_report ]] || __mdstep_send_state >&255 2>/dev/null
  ! builtin read -u 255 -t 0 || __mdstep_return_input <&255 >&255
  builtin local REPLY
  __mdstep_mode=
  while [[ -z $__mdstep_mode ]]; do
    # The frame is the prompt, so it is sent only once echo is off. A time limit slows `read`, so there is one
    # only to override TMOUT.
    builtin read -u 255 -r -s ${TMOUT:+"-t86400"} 2>&255 -p \
      $'\033'"]7770;$__mdstep_nonce;R$__mdstep_line $__mdstep_status$__mdstep_pipes"$'\033'"]7770;$__mdstep_nonce." ||
      { [[ -t 255 ]] || builtin exit 129; builtin continue; }
    case $REPLY in
      *"#$__mdstep_nonce="*)
        builtin printf -v REPLY %b "${__mdstep_request[@]}" "${REPLY#*"#$__mdstep_nonce="}"
        __mdstep_line=$((__mdstep_line + 1)) __mdstep_request=() __mdstep_status=0 __mdstep_pipes=
        builtin eval "$REPLY"
        ;;
      *"#$__mdstep_nonce+"*) __mdstep_line=$((__mdstep_line + 1)) __mdstep_request+=("${REPLY#*"#$__mdstep_nonce+"}") ;;
      # Anything without the nonce was typed for a step, and came too late.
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

# REPORT SCRIPT: the short way for one simple command, which has nothing to stop early and nothing to check first.
__mdstep_prepare_simple() {
  if [[ -n $__mdstep_options$__mdstep_debug_trap$__mdstep_err_action ]]; then
    __mdstep_prepare guarded - "$@"
  else
    __mdstep_mode=simple __mdstep_running=1 __mdstep_report=$1 \
      __mdstep_text='\builtin : "$__mdstep_last_word"'$'\n'"$2"$'\n''__mdstep_status=$? __mdstep_last_word=$_'
    builtin printf '\033]7770;%s;S\033]7770;%s.' "$__mdstep_nonce" "$__mdstep_nonce" >&255
  fi
}

# Parses a script without running any of it. No stray closing word can end both wrappers.
__mdstep_parses() { builtin eval "\\builtin return 0; $1 \\:; $2"$'\n\n'"$3"; }

__mdstep_is_whole() {
  if [[ $1 != *'('* ]]; then
    __mdstep_parses '{' "$1" '}' && __mdstep_parses 'if \:; then' "$1" fi
  else
    # After an error between parentheses, `eval` would run the lines that follow, except in a subshell.
    [[ $({ __mdstep_parses '{' "$1" '}' && __mdstep_parses 'if \:; then' "$1" fi && builtin echo yes; } 2>&1) == yes ]]
  fi
}

# A second opinion, which words the error and accepts an open here-document or patterns that the script itself enables.
__mdstep_check_syntax() {
  builtin local __mdstep_extglob=+O __mdstep_complaint
  if builtin shopt -q extglob || [[ $1 == *extglob* ]]; then __mdstep_extglob=-O; fi
  __mdstep_complaint=$(builtin printf %s "$1" | builtin exec -c -a bash "$BASH" "$__mdstep_extglob" extglob -n 2>&1) &&
    [[ -z $__mdstep_complaint || $__mdstep_complaint == *'warning: here-document'* ]] && builtin return
  __mdstep_frame S
  builtin printf '%s\n' "$__mdstep_complaint"
  __mdstep_status=2
  __mdstep_leave
  builtin return 1
}

# MODE TRAPS REPORT PIECE...: makes the text that the loop evaluates, or fails as a syntax error does.
__mdstep_prepare() {
  builtin local __mdstep_how=$1 __mdstep_script
  builtin printf -v __mdstep_script %s "${@:4}"
  if ! __mdstep_is_whole "$__mdstep_script"; then
    __mdstep_check_syntax "$__mdstep_script" || builtin return
    __mdstep_how=literal
  fi
  __mdstep_traps=$2 __mdstep_report=$3
  [[ $__mdstep_options != *v* ]] || __mdstep_how=literal __mdstep_traps=
  __mdstep_text='{ \__mdstep_begin "$__mdstep_last_word"; } >/dev/null 2>&1;'
  if [[ $__mdstep_how == guarded ]]; then
    __mdstep_guard "${@:4}"
  elif [[ $__mdstep_options == *v* ]]; then
    __mdstep_text+=$'\n'$__mdstep_script
  else
    __mdstep_text+=" $__mdstep_script"
  fi
  # Bash runs the trap for `eval` itself only if one was set before it began.
  [[ $__mdstep_how == guarded ]] || builtin trap '\:' ERR
  __mdstep_mode=$__mdstep_how
} >&255 2>/dev/null

# After an expansion error `eval` would go on with the next command, so a step is one command. Where a piece may change
# how the rest is parsed, the rest is another, which runs only if the one before it reached its end.
__mdstep_guard() {
  builtin local __mdstep_piece=
  __mdstep_text="{ $__mdstep_text " __mdstep_reached=
  while (($# > 1)); do
    __mdstep_piece+=$1
    builtin shift
    __mdstep_is_whole "$__mdstep_piece" || builtin continue
    __mdstep_text+=$__mdstep_piece$'\n''{ \__mdstep_pause "$_"; } >/dev/null 2>&1; }'$'\n'
    __mdstep_text+='{ { [[ -n $__mdstep_reached ]] || \builtin continue 9999; \__mdstep_resume "$_" && [[ 1 ]]; } >/dev/null 2>&1; '
    __mdstep_piece=
  done
  __mdstep_text+=$__mdstep_piece$1$'\n\n''{ \__mdstep_stop "$?" "$_"; } >/dev/null 2>&1; }'
}

# These carry `$?` and `$_` from one piece to the next.
__mdstep_pause() { __mdstep_reached=$?; }
__mdstep_resume() {
  builtin set -- "$__mdstep_reached"
  __mdstep_reached=
  builtin return "$1"
}

# Enters a folder for one step.
__mdstep_visit() {
  builtin local CDPATH= __mdstep_from=$PWD __mdstep_before=${OLDPWD-}
  builtin cd -- "$1" >/dev/null 2>&255 || { __mdstep_status=1; builtin return 1; }
  __mdstep_back=$__mdstep_from __mdstep_old_back=$__mdstep_before
}

# Saves a script for another interpreter, which keeps the terminal as its input.
__mdstep_save() {
  __mdstep_scratch=$(builtin command -p mktemp -d "${TMPDIR:-/tmp}/mdstep.XXXXXXXX" 2>&255) &&
    builtin printf %s "$1" 2>&255 >"$__mdstep_scratch/step" && builtin return
  __mdstep_status=1
  __mdstep_leave
  builtin return 1
}

# Undoes the two above.
__mdstep_leave() {
  [[ -z $__mdstep_back ]] || { builtin cd -- "$__mdstep_back" && OLDPWD=$__mdstep_old_back; }
  [[ -z $__mdstep_scratch ]] || builtin : "$(builtin command -p rm -rf -- "$__mdstep_scratch")"
  __mdstep_back= __mdstep_scratch=
}

# Its argument is only there to become `$_`.
__mdstep_begin() {
  __mdstep_running=1 __mdstep_unwinding= __mdstep_text=
  __mdstep_frame S >&255
  __mdstep_set_err_trap
  builtin jobs -n
  builtin local __mdstep_watch=
  [[ $__mdstep_traps != *p* ]] ||
    __mdstep_watch='case ${PIPESTATUS[1]-} in ?*) \__mdstep_note_pipe "${PIPESTATUS[@]}" "$_"; esac; '
  [[ $__mdstep_traps != *j* ]] || __mdstep_watch+='\__mdstep_forget_jobs "$_"; '
  builtin set "-eE$__mdstep_options"
  if [[ -n $__mdstep_debug_trap ]]; then
    builtin eval "\\builtin $__mdstep_debug_trap"
  elif [[ -n $__mdstep_watch ]]; then
    builtin trap "{ $__mdstep_watch} >/dev/null 2>&1" DEBUG
  fi
}

# STATUS [LAST_WORD]: ends the step, however it stopped. Only the first call counts.
__mdstep_stop() {
  [[ -n $__mdstep_running ]] || builtin return 0
  __mdstep_options=${-//[!auvx]/}
  builtin set +aeuvx
  builtin trap - ERR DEBUG
  __mdstep_running= __mdstep_status=$1 __mdstep_last_word=${2-}
  [[ $__mdstep_options != *a* ]] || builtin export -n "${!__mdstep_@}"
  __mdstep_leave
}

# With no job notices, bash never forgets a finished command, and `%1` would name the wrong one. A CHLD trap cannot do
# this: in bash 5.2 it breaks the parsing of `$(a) $(b)`.
__mdstep_forget_jobs() { builtin jobs -n; }

__mdstep_note_pipe() {
  builtin local IFS=,
  [[ ${*:$#-1:1} != 0 || $__mdstep_pipes == *" ${*:1:$#-1}"* || ${#__mdstep_pipes} -gt 200 ]] ||
    __mdstep_pipes+=" ${*:1:$#-1}"
}

# Decides how a failure leaves the step. Returns its status if the step's own ERR trap is due, and else 0.
__mdstep_catch() {
  __mdstep_failure=$?
  builtin local __mdstep_again=$__mdstep_unwinding
  __mdstep_unwind=
  if [[ -o errexit || -n $__mdstep_unwinding ]]; then
    builtin set +e
    __mdstep_unwinding=1
    if ((BASH_SUBSHELL)); then
      __mdstep_unwind="\\builtin exit $__mdstep_failure"
    elif ((${#BASH_LINENO[@]} > 1)); then
      __mdstep_unwind="\\builtin return $__mdstep_failure"
    else
      __mdstep_unwind="\\__mdstep_stop $__mdstep_failure; \\builtin continue 9999"
    fi
  fi
  [[ -z $__mdstep_again && $BASH_SUBSHELL == "$__mdstep_err_level" ]] || builtin return 0
  builtin return "$__mdstep_failure"
}

__mdstep_set_err_trap() {
  builtin local __mdstep_idle='{ [[ 1 ]]; } 2>/dev/null'
  builtin trap -- "if { \\__mdstep_catch \"\$_\"; } 2>/dev/null; then $__mdstep_idle; else ${__mdstep_err_action:-$__mdstep_idle}
$__mdstep_idle; fi; "'{ [[ -z $__mdstep_unwind ]] || \builtin eval "$__mdstep_unwind"; } >/dev/null 2>&1' ERR
}

# Stands in for the builtin, so that a step's ERR trap joins ours and its DEBUG trap never sees the driver.
trap() {
  builtin trap "$@" >&8 2>&9 || builtin return
  __mdstep_adopt_traps "$@"
} 8>&1 9>&2 >/dev/null 2>&1

__mdstep_adopt_traps() {
  builtin local __mdstep_signal __mdstep_trap
  for __mdstep_signal; do
    case $__mdstep_signal in
      [Ee][Rr][Rr])
        __mdstep_trap=$(builtin trap -p ERR)
        [[ $__mdstep_trap != *__mdstep_catch* ]] || builtin continue
        builtin eval "\\builtin set -- $__mdstep_trap"
        __mdstep_err_action=${3-} __mdstep_err_level=$BASH_SUBSHELL
        __mdstep_set_err_trap
        ;;
      [Dd][Ee][Bb][Uu][Gg]) __mdstep_debug_trap=$(builtin trap -p DEBUG) ;;
      [Rr][Ee][Tt][Uu][Rr][Nn])
        # It is meant for the caller's return, not for ours.
        __mdstep_trap=$(builtin trap -p RETURN)
        [[ -n $__mdstep_trap && $__mdstep_trap != *__mdstep_* ]] || builtin continue
        builtin eval "\\builtin set -- $__mdstep_trap"
        builtin trap -- "case \${FUNCNAME-} in trap | __mdstep_*) ;; *) $3"$'\n;; esac' RETURN
        ;;
    esac
  done
}
builtin declare -ft trap __mdstep_adopt_traps __mdstep_begin __mdstep_stop

# SIGURG abandons the step, even if its program takes Ctrl-C calmly or the step traps it.
__mdstep_abandon() {
  [[ -n $__mdstep_running ]] || builtin return 0
  __mdstep_stop 130
  __mdstep_int_trap=$(builtin trap -p INT)
  if [[ -n $__mdstep_int_trap ]]; then
    # The program has the terminal, so the shell never got the Ctrl-C that the step's trap waits for.
    builtin eval "\\builtin set -- $__mdstep_int_trap"
    builtin eval -- "$3" >&255 2>&255
    # Unless it is sourced, this makes SIGINT fatal in bash 4.
    builtin . /dev/stdin <<<'\builtin trap - INT; \builtin kill -INT $$'
  fi
  builtin kill -INT $$
}
builtin trap '{ \__mdstep_abandon; } >/dev/null 2>&1' URG

# Ctrl-C unwinds to bash's own prompt, which must never read the terminal. If the step changed PROMPT_COMMAND, the
# prompt finds one line that brings the loop back.
__mdstep_enter() {
  builtin eval "\\builtin ${__mdstep_int_trap:-:}"
  __mdstep_int_trap=
  command exec </dev/null
  command exec <<<'\__mdstep_claim_prompt 2>/dev/null || \builtin eval "$__mdstep_serve"'
}

__mdstep_claim_prompt() { builtin unset PROMPT_COMMAND && PROMPT_COMMAND=$__mdstep_serve; }

__mdstep_reset_terminal() {
  builtin : "$(builtin command -p stty sane -ixon "$1"; builtin command -p stty iutf8)"
} <&255 2>/dev/null

# Bash does this by itself only at its own prompt. mdstep does it more thoroughly where it can see the processes.
__mdstep_hang_up() {
  builtin local IFS=$'\n' __mdstep_job
  for __mdstep_job in $(builtin jobs -p); do
    builtin kill -HUP -- "-$__mdstep_job" && builtin kill -CONT -- "-$__mdstep_job"
  done
  builtin return 0
} >/dev/null 2>&1
[[ -n $__mdstep_swept ]] || builtin trap '{ \__mdstep_hang_up; } 2>/dev/null' EXIT

# Runs the driver's own text at the top level.
__mdstep_evaluate() { __mdstep_mode=literal __mdstep_report=- __mdstep_text=$1; }

# At the top level, so that `declare` makes globals. In a guarded step, `&&` stops `set -e` from ending the shell,
# while the ERR trap, set inside, still fires by its rules. The outer loop and the last line catch a stray `break`.
__mdstep_serve='{ \__mdstep_stop 130; \__mdstep_enter; } >/dev/null 2>&1; while { [[ 1 ]]; } 2>/dev/null; do '
__mdstep_serve+='while { \__mdstep_stop 1; \__mdstep_claim_prompt; [[ 1 ]]; } >/dev/null 2>&1; do '
__mdstep_serve+='while \__mdstep_next; [[ $__mdstep_mode == simple ]]; do '
__mdstep_serve+='\builtin eval "$__mdstep_text" || __mdstep_status=$?; __mdstep_running=; '
__mdstep_serve+='((__mdstep_line % 16)) || \builtin jobs -n >/dev/null; done; '
__mdstep_serve+='if [[ $__mdstep_mode == guarded ]]; then \command eval "$__mdstep_text" && [[ 1 ]]; '
__mdstep_serve+='else \builtin eval "$__mdstep_text"; fi; '
__mdstep_serve+='{ \__mdstep_stop "$?"; } >/dev/null 2>&1; done; done <&255; '
__mdstep_serve+='{ \__mdstep_stop 1; } >/dev/null 2>&1; \builtin eval "$__mdstep_serve"'

__mdstep_frame "H$$" >&255
