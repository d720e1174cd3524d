# The loop that serves requests, and what happens between steps.

# Ctrl-C unwinds to bash's own prompt, which must never read the terminal. If the step changed PROMPT_COMMAND, the
# prompt finds one line that brings the loop back. In bash 3.2, `command exec` would empty the unwind stack.
__mdstep_enter() {
  builtin eval "\\builtin ${__mdstep_int_trap:-:}"
  __mdstep_int_trap=
  exec </dev/null
  exec <<<'\__mdstep_claim_prompt 2>/dev/null || \builtin eval "$__mdstep_serve"'
}

# The rest of PROMPT_COMMAND is the user's hooks. A shell that inherits this part does nothing for it.
__mdstep_call='\builtin eval "${__mdstep_serve-}"'

__mdstep_claim_prompt() {
  [[ ${PROMPT_COMMAND-} == *"$__mdstep_call"* ]] ||
    builtin printf -v PROMPT_COMMAND '%s%s' "$__mdstep_call" "${PROMPT_COMMAND:+$'\n'$PROMPT_COMMAND}"
}

# Succeeds if prompt hooks are due, and makes the text that runs them.
__mdstep_find_hooks() {
  [[ -n $__mdstep_hooks_due && ${PROMPT_COMMAND[*]-} != "$__mdstep_call" ]] || builtin return 1
  builtin local __mdstep_hook __mdstep_first="__mdstep_give -c $__mdstep_status"
  __mdstep_hooks_due= __mdstep_report='\__mdstep_send_all' __mdstep_text=
  for __mdstep_hook in "${PROMPT_COMMAND[@]}"; do
    __mdstep_text+="$__mdstep_first; ${__mdstep_hook//"$__mdstep_call"/$__mdstep_first}"$'\n'
  done
}

__mdstep_end_relay() {
  __mdstep_relayed=closed
  [[ -p /dev/fd/1 ]] && builtin printf '\036\n' || __mdstep_frame Z >&255
  exec >&253 253>&-
}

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

# At the top level, so that `declare` makes globals. The outer loop and the last line catch a stray `break`.
# What hooks print on standard output is meant for a prompt or a window's title.
__mdstep_serve='{ \__mdstep_stop 130; \__mdstep_enter; } >/dev/null 2>&1; while { [[ 1 ]]; } 2>/dev/null; do '
__mdstep_serve+='while { \__mdstep_stop 1; \__mdstep_claim_prompt; [[ 1 ]]; } >/dev/null 2>&1; do '
__mdstep_serve+='[[ $__mdstep_relayed != open ]] || \__mdstep_end_relay; '
__mdstep_serve+='! \__mdstep_find_hooks || \builtin eval "$__mdstep_text" </dev/null >/dev/null; '
__mdstep_serve+='\__mdstep_next; \builtin eval "$__mdstep_text"; '
__mdstep_serve+='{ \__mdstep_stop "$?"; } >/dev/null 2>&1; done; done <&255; '
__mdstep_serve+='{ \__mdstep_stop 1; } >/dev/null 2>&1; \builtin eval "$__mdstep_serve"'

__mdstep_claim_prompt
__mdstep_frame "H$$" >&255
