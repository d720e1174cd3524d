# [COMMAND...]: once mdstep is dead, has COMMAND end a shell on another system, or else types Ctrl-C for it.
# Its output is the terminal, held open so that the client stays connected until then. Its input ends when mdstep dies.
trap '' HUP INT TERM
read -r _ && exit
[ $# -gt 0 ] && echo end | "$@" >/dev/null && exit
printf '\003'
sleep 2
