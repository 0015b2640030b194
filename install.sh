#!/bin/sh
# Installs or updates the service on 64-bit Debian or Raspberry Pi OS. Safe to run again.
#   sudo ./install.sh [LAYOUT]         compiles the engine for LAYOUT; by default the installed one, or pi
#   sudo ./install.sh --rollback       returns to the release that was installed before
#   DESTDIR=DIR ./install.sh [LAYOUT]  puts the files under DIR to be looked at, and changes nothing else
#
# Each release is built in a folder of its own, and /opt/amasker-vehicle is a link to one of them.
set -eu
umask 022

source=$(cd "$(dirname "$0")" && pwd)
root=${DESTDIR:+$(realpath -m "$DESTDIR")}
home=$root/opt/amasker-vehicle
releases=$root/opt/amasker-vehicle-releases
settings=$root/etc/amasker-vehicle
units=$root/etc/systemd/system
state=/var/lib/amasker-vehicle
trial_s=15 # longer than the unit's watchdog

say() { echo "install.sh: $1" >&2; }
refuse() { say "$1"; exit 2; }
unit() { systemctl show --value --property "$1" amasker-vehicle; }
playing() { unit StatusText | grep -q '^playing'; }
link() { ln -sfn "$1" "$2.new" && mv -T "$2.new" "$2"; }

check_system() {
    [ "$(getconf LONG_BIT)" = 64 ] || refuse "a 64-bit system is needed, since numba has no 32-bit build"
    [ -n "$root" ] || [ "$(id -u)" = 0 ] || refuse "run this as root, with sudo"
    [ -n "$root" ] || [ -d /run/systemd/system ] || refuse "systemd is not running; use ./setup.sh --sound instead"
    mkdir -p "$releases"
    exec 9<"$releases"
    flock --nonblock 9 || refuse "another install is running"
}

apt_install() {
    DEBIAN_FRONTEND=noninteractive apt-get -qy -o DPkg::Lock::Timeout=300 install --no-install-recommends \
        --no-upgrade python3-venv python3-dev gcc libc6-dev libasound2-dev iproute2 procps
}

build() {
    [ -n "$root" ] || apt_install || { apt-get -q update && apt_install; }
    python3 -c "import sys; sys.exit(sys.version_info < (3, 11))" || refuse "Python 3.11 or later is needed"
    [ -e "$settings/service.env" ] || install -D -m 644 -t "$settings" "$source/config/systemd/service.env"
    extras=$(sed -n 's/^EXTRAS=//p' "$settings/service.env" | grep -oE '[[:alnum:]]+' | paste -sd,)
    python3 -m venv "$new/venv"
    "$new/venv/bin/python" -m pip install --disable-pip-version-check -c "$source/requirements.lock" \
        "${source}[alsa${extras:+,$extras}]"
    "$new/venv/bin/amasker-vehicle" check "$1" >/dev/null
    echo "Compiling the engine for $1. This takes a few minutes on a Raspberry Pi."
    mkdir "$new/kernels"
    NUMBA_CACHE_DIR=$new/kernels "$new/venv/bin/amasker-vehicle" warm "$1"
    install -D -m 644 -t "$new/units" "$source"/config/systemd/*.service
}

add_user_and_command() {
    install -D -m 644 "$source/config/systemd/sysusers.conf" "$root/etc/sysusers.d/amasker-vehicle.conf"
    install -D -m 755 /dev/stdin "$root/usr/local/bin/amasker-vehicle" <<END
#!/bin/sh
# Root shares the service's compiled engine, so that 'sudo amasker-vehicle warm' adds to it.
[ ! -w "$home/kernels" ] || export NUMBA_CACHE_DIR="$home/kernels"
exec "$home/venv/bin/amasker-vehicle" "\$@"
END
    [ -z "$root" ] || return 0
    systemd-sysusers amasker-vehicle.conf
    # Made now, because a read-only root would not let the unit make it later.
    install -d -m 750 -o amasker-vehicle -g amasker-vehicle $state
}

# Up to 0.2.0, the home was the one release itself. It still works through the link.
keep_unlinked_release() {
    [ -d "$home" ] && [ ! -L "$home" ] || return 0
    mkdir -p "$home/units"
    find "$units" -maxdepth 1 -name amasker-vehicle.service -exec cp {} "$home/units" ';' \
        -o -name amasker-vehicle-can@.service -exec cp {} "$home/units" ';'
    mv -T "$home" "$releases/first"
    link "$releases/first" "$home"
}

switch_to() {
    sync
    link "$1" "$home"
    mkdir -p "$units"
    cp -R "$1/units/." "$units"
    sync
    [ -n "$root" ] || systemctl daemon-reload
}

# The service must start, last, answer, and play if it did before.
restart_on_trial() {
    was_playing=$(playing && echo yes || true)
    systemctl stop amasker-vehicle
    find $state -maxdepth 1 -name '*.json' -exec cp -p {} "$saved_state" ';'
    systemctl start amasker-vehicle
    started=$(unit InvocationID)
    echo "Watching the service for $trial_s s."
    sleep $trial_s
    [ "$(unit ActiveState) $(unit InvocationID)" = "active $started" ] || { say "it did not last"; exit 1; }
    [ -z "$was_playing" ] || playing || { say "it is $(unit StatusText)"; exit 1; }
    "$new/venv/bin/amasker-vehicle" status --socket /run/amasker-vehicle/control.sock >/dev/null
}

# Runs on any exit before the end, a lost terminal included.
undo() {
    status=$?
    set +e
    trap '' HUP INT PIPE TERM
    if [ "$(readlink "$home")" != "$new" ]; then
        say "nothing was changed"
    elif [ -z "$old" ]; then
        rm "$home"
    else
        switch_to "$old"
        if [ -n "$saved_state" ]; then
            systemctl stop amasker-vehicle
            find "$saved_state" -type f -exec cp -p {} $state ';' # the newer release may have rewritten it
            systemctl start amasker-vehicle
        fi
        say "the release failed, so the one before it is back; \`journalctl -u amasker-vehicle\` says why"
        status=1
    fi
    rm -rf "$saved_state"
    [ "$new" = "$(readlink "$releases/previous")" ] || rm -rf "$new"
    exit $status
}

case "$#:${1:-}" in
    1:--rollback | 1:[!-]* | 0:) ;;
    *) refuse "usage: $0 [LAYOUT | --rollback]" ;;
esac
check_system
keep_unlinked_release
old=$(readlink "$home" || true)
saved_state="" # a folder, while a running service is on trial
if [ "${1:-}" = --rollback ]; then
    new=$(readlink "$releases/previous") && [ "$new" != "$old" ] || refuse "there is no earlier release"
else
    new=$(mktemp -d "$releases/$(date -u +%F).XXXX")
    chmod 755 "$new"
fi
trap undo EXIT
trap 'exit 1' HUP INT PIPE TERM

if [ "${1:-}" != --rollback ]; then
    layout=pi
    [ ! -f "$settings/car.toml" ] || layout=$settings/car.toml
    build "${1:-$layout}"
    add_user_and_command
fi
[ -n "$root" ] || [ "$(unit ActiveState)" != active ] || saved_state=$(mktemp -d -p /run)
switch_to "$new"
if [ -n "$saved_state" ]; then
    restart_on_trial
elif [ -z "$root" ] && [ "$(unit ActiveState)" != inactive ]; then
    systemctl --no-block restart amasker-vehicle # it was failing already, so there is nothing to go back to
fi
trap - EXIT

rm -rf "$saved_state"
[ -z "$old" ] || link "$old" "$releases/previous"
find "$releases" -mindepth 1 -maxdepth 1 -type d ! -samefile "$new" ! -samefile "${old:-$new}" -exec rm -rf {} +
echo "Installed $("$new/venv/bin/amasker-vehicle" --version)."
[ -n "$old" ] || echo "Once $settings holds car.toml and car.cal, run: systemctl enable --now amasker-vehicle"
