# The step's own traps, and interrupts.

__mdstep_debug_trap= __mdstep_int_trap= __mdstep_err_action= __mdstep_err_level=0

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
builtin declare -ft trap __mdstep_adopt_traps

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
