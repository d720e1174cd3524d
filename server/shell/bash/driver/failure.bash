# Stops a step at its first failure. An ERR trap does that, with `set -e` off: with it on, bash would end at an unset
# variable, and sourced files would not run as they do in a terminal. What the trap cannot see, mdstep's guards in the
# step's text pass on to it.

# The functions that steps defined.
__mdstep_own=' '
# The guards' subscripts of `__mdstep` set `at`, the statement that runs, and `depth`, the step's own subshells.
__mdstep=() __mdstep_at=(0) __mdstep_depth=(0)
# Set by `set +e` and `set +o pipefail`.
__mdstep_lax=('') __mdstep_loose=('')
# A failure that a guard found, and that the trap has yet to see.
__mdstep_due=('')
__mdstep_unwinding=('') __mdstep_unwind=('') __mdstep_failure=(0) __mdstep_errors=('') __mdstep_result=(0) __mdstep_word=('')
# Guards name their commands by these, and fall back on `sh -c "exit N"` or `:` in a function that was sent elsewhere.
__mdstep_link=__mdstep_link __mdstep_settle=__mdstep_settle __mdstep_give=__mdstep_give
__mdstep_set=__mdstep_set __mdstep_started=__mdstep_started

# -c "exit STATUS" ...
__mdstep_give() { builtin return "${2#exit }"; }

# With the arguments of the next, finds the first early stage of a pipeline that failed. INNOCENT holds `,STAGE=STATUS,`
# for each status that is only an answer, and 141 is SIGPIPE.
__mdstep_check_stages() {
  [[ -z $__mdstep_lax$__mdstep_loose$__mdstep_due ]] || builtin return 0
  builtin local __mdstep_site=$3 __mdstep_innocent=$4 __mdstep_stage=0
  builtin shift 4
  while (($# > 2)); do
    if [[ $1 != 0 && $1 != 141 && $__mdstep_innocent != *",$__mdstep_stage=$1,"* ]]; then
      __mdstep_due=$1
      ((__mdstep_site == 0)) || __mdstep_at=$((__mdstep_site + 1 + __mdstep_stage))
      builtin return 0
    fi
    __mdstep_stage=$((__mdstep_stage + 1))
    builtin shift
  done
}

# -c "exit STATUS" SITE INNOCENT [STAGE...] LAST_WORD: follows a command before `&&`. Returns its status, or an early
# stage's. Among INNOCENT, the command's own status is that of stage `all`.
__mdstep_link() {
  (($# < 6)) || __mdstep_check_stages "$@"
  builtin set -- "${2#exit }" "$4"
  [[ -n $__mdstep_due$__mdstep_lax || $1 == 0 || $2 == *",all=$1,"* ]] || __mdstep_due=$1
  builtin return "${__mdstep_due:-$1}"
}

# [SITE INNOCENT]: follows a list or a pipeline, and fails with what is due. Bash knows whether that is being tested.
__mdstep_settle() {
  (($# == 0)) || __mdstep_check_stages - - "$@" "${__mdstep_stages[@]}" -
  [[ -n $__mdstep_due ]] || builtin return 0
  __mdstep_give -c "$__mdstep_due"
  __mdstep_due=
}

# CHANGE...: follows `set`, with the options that it turned off.
__mdstep_set() {
  builtin local __mdstep_change
  for __mdstep_change; do
    case $__mdstep_change in
      errexit) __mdstep_lax=1 ;;
      pipefail) __mdstep_loose=1 ;;
      verbose) __mdstep_verbose= ;;
    esac
  done
  __mdstep_note_options
}

# A subshell may keep the real `set -e`, since its end costs nothing.
__mdstep_note_options() {
  [[ ! -o pipefail ]] || __mdstep_loose=
  [[ ! -o errexit ]] || __mdstep_lax=
  [[ ! -o verbose ]] || __mdstep_verbose=1
  ((BASH_SUBSHELL)) || builtin set +e
  builtin set +v -E
  [[ ! -o xtrace ]] || __mdstep_frame X >&255
}

# STATUS FILE: follows `source` of a start-up file, which need only exist, and does not move the guide.
__mdstep_started() {
  [[ $PWD == "$__mdstep_from" ]] || builtin cd -- "$__mdstep_from"
  [[ $1 == 0 || -r $2 ]]
}

# Whether the command that failed is the step's, rather than a substitution's, a sourced file's or its function's.
__mdstep_is_steps_own() {
  [[ $BASH_SUBSHELL == "$__mdstep_depth" ]] || builtin return 1
  builtin local __mdstep_frame=2
  while ((__mdstep_frame < ${#FUNCNAME[@]})); do
    [[ ${BASH_SOURCE[__mdstep_frame]-} == "${BASH_SOURCE[0]-}" ]] || builtin return 1
    [[ ${FUNCNAME[__mdstep_frame]} == __mdstep_* || $__mdstep_own == *" ${FUNCNAME[__mdstep_frame]} "* ]] ||
      builtin return 1
    __mdstep_frame=$((__mdstep_frame + 1))
  done
}

# Decides how a failure leaves the step. Returns its status if the step's own ERR trap is due, and else 0.
__mdstep_catch() {
  __mdstep_failure=${__mdstep_due:-$?}
  builtin local __mdstep_again=$__mdstep_unwinding __mdstep_counts=
  __mdstep_unwind= __mdstep_errors=${__mdstep_due:+255}
  if [[ -o errexit || -n $__mdstep_unwinding ]] || { __mdstep_is_steps_own && __mdstep_counts=1 && [[ -z $__mdstep_lax ]]; }; then
    builtin set +e
    __mdstep_unwinding=1 __mdstep_counts=1
    if ((BASH_SUBSHELL)); then
      __mdstep_unwind="\\builtin exit $__mdstep_failure"
    elif ((${#BASH_LINENO[@]} > 1)); then
      __mdstep_unwind="\\builtin return $__mdstep_failure"
    else
      __mdstep_unwind="\\__mdstep_stop $__mdstep_failure; \\builtin continue 9999"
    fi
  fi
  [[ -n $__mdstep_counts && -z $__mdstep_again && $BASH_SUBSHELL == "$__mdstep_err_level" ]] || builtin return 0
  builtin return "$__mdstep_failure"
}

__mdstep_set_err_trap() {
  builtin local __mdstep_idle='{ [[ 1 ]]; } 2>/dev/null'
  builtin trap -- "if { \\__mdstep_catch \"\$_\"; } 2>/dev/null; then $__mdstep_idle; else { ${__mdstep_err_action:-$__mdstep_idle}
$__mdstep_idle; } 2>&\"\${__mdstep_errors:-2}\"; fi; "'{ [[ -z $__mdstep_unwind ]] || \builtin eval "$__mdstep_unwind"; } >/dev/null 2>&1' ERR
}
