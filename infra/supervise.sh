#!/bin/bash
# Runs a command such as `trunkline serve`, and starts it again if it crashes.
#
# Workers outlive a crashed dispatcher, and their calls go on. But a container ends with its first
# process, and systemd clears a unit whose main process has died. So this is that process instead.
# As PID 1, bash also reaps the workers that a dead dispatcher leaves to it.
set -u

readonly START_UP_SECONDS=10
readonly INTERRUPTED=130

dispatcher=''
stopping=false

forward() {
  [[ -n $dispatcher ]] && kill "-$1" "$dispatcher" 2>/dev/null
}

# Workers run in this folder, which tells them from those of another node on the machine.
workers_remain() {
  local file
  while read -r file; do
    [[ ${file%cmdline}cwd -ef . ]] && return 0
  done < <(grep -ls '/worker[.]js' /proc/[0-9]*/cmdline)
  return 1
}

# Until it has set its handlers, of which SIGHUP's is the lowest bit, SIGTERM would simply kill it.
dispatcher_is_starting() {
  grep -qs '^SigCgt:.*[02468ace]$' "/proc/$dispatcher/status"
}

trap 'stopping=true; forward TERM' TERM
trap 'stopping=true; forward INT' INT
trap 'forward HUP' HUP

while true; do
  started_at=$SECONDS
  "$@" &
  dispatcher=$!

  # One that replaces a draining dispatcher must drain too, once the workers have found it.
  if $stopping; then
    while dispatcher_is_starting; do sleep 0.2; done
    sleep 2
    forward TERM
  fi

  # A trapped signal ends `wait` early. The last `wait` gives the status that bash has kept.
  while kill -0 "$dispatcher" 2>/dev/null; do wait "$dispatcher" 2>/dev/null; done
  wait "$dispatcher"
  status=$?
  dispatcher=''

  ((status == INTERRUPTED)) && exit "$status"
  ((status == 0)) && break

  # A fault in the config is no crash. It is worth trying again only while there are calls to keep.
  if $stopping || ((status < 128 && SECONDS - started_at < START_UP_SECONDS)); then
    sleep 1
    workers_remain || exit "$status"
  fi
  printf '{"level":"error","msg":"The dispatcher exited with status %d, and is being started again"}\n' "$status"
done

# A worker that the last dispatcher never met finishes its calls by itself.
while workers_remain; do sleep 0.2; done
