# Prints one fact a line: family, name, architecture, package manager, privileges.
ID= ID_LIKE= PRETTY_NAME=
if [[ $OSTYPE == darwin* ]]; then
  ID=macos PRETTY_NAME="macOS $(sw_vers -productVersion)"
elif [[ -r /etc/os-release ]]; then
  . /etc/os-release
fi
manager=
for candidate in apt-get dnf yum zypper pacman apk emerge pkg brew port; do
  if type -P "$candidate" >/dev/null; then manager=$candidate; break; fi
done
if ((EUID == 0)); then
  privileges=root
elif type -P sudo >/dev/null; then
  privileges='an ordinary user, with sudo'
else
  privileges='an ordinary user, without sudo'
fi
printf '%s\n' "${ID:-${OSTYPE%%[-0-9]*}} $ID_LIKE" "${PRETTY_NAME:-$OSTYPE}" "$HOSTTYPE" "$manager" "$privileges"
