# STAGE COMMAND OPENING STATEMENTS CLOSING: gives statements to a database client that outlives the step.
#
# The client reads descriptor 211 and answers on 212. It is no job of its own, so it can ask for a password.
__mdstep_tell_client() {
  builtin local __mdstep_statement __mdstep_folder
  if [[ $1 == close || $1 == open || ($1 == use && ${__mdstep_client-} != "$2") ]]; then __mdstep_close_client; fi
  [[ $1 != close ]] || builtin return 0
  if [[ -z ${__mdstep_client-} && $1 == continue ]]; then
    builtin echo 'The client has ended, and with it the transaction or the choice of database that this step needs.' \
      'Run the guide again from the step that opens the client.' >&2
    builtin return 1
  elif [[ -z ${__mdstep_client-} ]]; then
    __mdstep_folder=$(mktemp -d) || builtin return
    mkfifo "$__mdstep_folder/answers" || builtin return
    exec 211> >(
      builtin trap - ERR DEBUG
      builtin set +e
      { builtin eval "$2"; builtin printf 'mdstep-client-ended %s\n' "$?"; } >"$__mdstep_folder/answers" 2>&1
    )
    exec 212<"$__mdstep_folder/answers"
    rm -r "$__mdstep_folder"
    __mdstep_client=$2
    builtin set -- "$1" "$2" "" "$3$4" "$5"
  fi
  if [[ -n $5 ]]; then
    __mdstep_ask_client "$4$5" || builtin return
  else
    while IFS= builtin read -r -u 213 __mdstep_statement; do
      [[ $__mdstep_statement != *[![:space:]]* || $__mdstep_statement == '#'* ]] ||
        __mdstep_ask_client "$__mdstep_statement"$'\n' once || builtin return
    done 213<<<"$4"
  fi
}

# TEXT [once]: shows the answer up to the line that ends the block, or only its first line.
__mdstep_ask_client() {
  builtin local __mdstep_answer __mdstep_ended=1
  # From another process, so that a long text cannot wait for a client that waits to be read.
  builtin : <(builtin printf %s "$1" >&211 2>/dev/null)
  while IFS= builtin read -r -u 212 __mdstep_answer; do
    case $__mdstep_answer in
      *mdstep-block-done) builtin return 0 ;;
      *mdstep-block-heading) builtin continue ;;
      *'mdstep-client-ended '*) __mdstep_ended=${__mdstep_answer##* } && builtin break ;;
    esac
    builtin printf '%s\n' "$__mdstep_answer"
    [[ -n ${2-} ]] || builtin continue
    [[ $__mdstep_answer != ERROR,* && $__mdstep_answer != 'Could not connect'* ]] || builtin return 1
    builtin return 0
  done
  __mdstep_close_client
  builtin return "$__mdstep_ended"
}

__mdstep_close_client() {
  exec 211>&- 212<&-
  __mdstep_client=
}
