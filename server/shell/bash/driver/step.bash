# Prepares a step, begins it and ends it.

__mdstep_running= __mdstep_options= __mdstep_last_word= __mdstep_back= __mdstep_scratch= __mdstep_relayed=
__mdstep_text= __mdstep_hooks_due= __mdstep_undo= __mdstep_guide=$PWD/guide
# What changes during a step is an array, which `set -a` cannot export.
__mdstep_reached=('') __mdstep_verbose=('') __mdstep_from=('')

# Parses a script without running any of it. No stray closing word can end both wrappers.
__mdstep_parses() { builtin eval "\\builtin return 0; $1 \\:; $2"$'\n\n'"$3"; }

__mdstep_is_whole() { __mdstep_parses '{' "$1" '}' && __mdstep_parses 'if \:; then' "$1" fi; }

# If bash refuses the text after all, the step never begins, and this status stands.
__mdstep_take() { __mdstep_text=$1 __mdstep_status=2; }

# CHECK TEXT: takes a step that mdstep has guarded, or answers -1 if bash cannot read that.
__mdstep_take_guarded() {
  case $1 in
    here) __mdstep_parses '{' "$2" '}' ;;
    # After an error between parentheses, `eval` would run the lines that follow, except in a subshell.
    *) [[ $({ [[ $1 != extglob ]] || builtin shopt -s extglob; __mdstep_is_whole "$2" && builtin echo yes; } 2>&1) == yes ]] ;;
  esac && __mdstep_take "$2" && builtin return
  __mdstep_status=-1
  __mdstep_leave
  builtin return 1
} 2>/dev/null

# BEGINNING SCRIPT: takes a step as it was written, for bash's own `set -e`, or fails as a syntax error does.
__mdstep_take_plain() {
  __mdstep_check_syntax "$2" || builtin return
  __mdstep_take "$1 { \\__mdstep_rely_on_bash; } 2>/dev/null; $2"
  # Bash runs the trap for `eval` itself only if one was set before it began.
  builtin trap '\:' ERR
} >&255 2>/dev/null

__mdstep_rely_on_bash() {
  [[ -o pipefail ]] || __mdstep_undo+='\builtin set +o pipefail; '
  __mdstep_lax=1
  builtin set -eo pipefail
}

# It accepts an open here-document, and patterns that the script itself enables.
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

# Runs the driver's own text at the top level.
__mdstep_evaluate() { __mdstep_report='\__mdstep_send_all' __mdstep_text=$1; }

# Enters a folder for one step. A relative one starts from the guide's.
__mdstep_visit() {
  builtin local CDPATH= __mdstep_here=$PWD __mdstep_before=${OLDPWD-}
  [[ $1 == /* ]] || builtin set -- "${__mdstep_guide%/*}/$1"
  builtin cd -- "$1" >/dev/null 2>&255 || { __mdstep_status=1; builtin return 1; }
  __mdstep_back=$__mdstep_here __mdstep_old_back=$__mdstep_before
}

# NAME TEXT: saves a script for another interpreter, which keeps the terminal as its input. In the working folder, it
# can import its neighbours.
__mdstep_save() {
  builtin local __mdstep_folder
  for __mdstep_folder in "$PWD" "${TMPDIR:-/tmp}"; do
    (builtin umask 077; builtin set -C; builtin printf %s "$2" >"$__mdstep_folder/$1") 2>/dev/null || builtin continue
    __mdstep_scratch=$__mdstep_folder/$1
    builtin return 0
  done
  builtin echo "The script cannot be saved in $PWD or in $__mdstep_folder." >&255
  __mdstep_status=1
  __mdstep_leave
  builtin return 1
}

# Undoes what was done for one step.
__mdstep_leave() {
  [[ -z $__mdstep_back ]] || { builtin cd -- "$__mdstep_back" && OLDPWD=$__mdstep_old_back; }
  [[ -z $__mdstep_scratch ]] || builtin : "$(builtin command -p rm -f -- "$__mdstep_scratch")"
  builtin eval "$__mdstep_undo"
  __mdstep_back= __mdstep_scratch= __mdstep_undo=
}

# STATUS ACTION LAST_WORD: returns STATUS, which with LAST_WORD gives the step its first `$?` and `$_`. ACTION runs
# before each command.
__mdstep_begin() {
  __mdstep_running=1 __mdstep_hooks_due=1 __mdstep_unwinding= __mdstep_lax= __mdstep_due= __mdstep_depth=0
  __mdstep_text=
  __mdstep_frame "S$__mdstep_options" >&255
  __mdstep_set_err_trap
  builtin jobs -n
  builtin set "-E$__mdstep_options"
  if [[ -n $__mdstep_debug_trap ]]; then
    builtin eval "\\builtin $__mdstep_debug_trap"
  elif [[ -n $2 ]]; then
    [[ $2 != *__mdstep_tell* || -o functrace ]] || { builtin set -T; __mdstep_undo+='\builtin set +T; '; }
    builtin trap "{ $2} >/dev/null 2>&1" DEBUG
  fi
  builtin return "$1"
}

# These carry `$?` and `$_` from one piece of a step to the next. A sourced file may have set options.
__mdstep_pause() {
  __mdstep_reached=$?
  __mdstep_note_options
}
__mdstep_resume() {
  builtin set -- "$__mdstep_reached"
  __mdstep_reached=
  builtin return "$1"
}

# STATUS TEXT: stands in for `set -v`, which would print the driver's text too.
__mdstep_echo() {
  [[ -z $__mdstep_verbose ]] || builtin printf '%s\n' "$2" >&255
  builtin return "$1"
}

# STATUS [LAST_WORD]: ends the step, however it stopped; with LAST_WORD, at its end. Only the first call counts.
__mdstep_stop() {
  [[ -n $__mdstep_running ]] || builtin return 0
  __mdstep_options=${-//[!aux]/}
  builtin set +aeuvx
  builtin trap - ERR DEBUG
  __mdstep_running= __mdstep_status=$1 __mdstep_last_word=${2-} __mdstep_finished=$(($# - 1))
  [[ $__mdstep_options != *a* ]] || builtin export -n "${!__mdstep_@}"
  [[ -z $__mdstep_back$__mdstep_scratch$__mdstep_undo ]] || __mdstep_leave
}

# With no job notices, bash never forgets a finished command, and `%1` would name the wrong one. A CHLD trap cannot do
# this: in bash 5.2 it breaks the parsing of `$(a) $(b)`.
__mdstep_forget_jobs() { builtin jobs -n; }

# NAME VALUE: reports a watched variable's new value.
__mdstep_tell() {
  builtin eval "__mdstep_told_$1=(\"\$2\")"
  __mdstep_frame "W$1=$2" >&255
}
builtin declare -ft __mdstep_begin __mdstep_stop
