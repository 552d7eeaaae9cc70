#!/usr/bin/env bash
# Plays the matches behind the Elo table in docs/strength.md, and prints it. A rerun resumes.
#
#     KATAGO='katago gtp -model b6c96.bin.gz -config gtp.cfg' PACHI=pachi tools/strength.sh DIR
#
# An engine whose command is not set is left out. Further arguments go to every match.
set -euo pipefail
out=${1:?name a folder for the games}
options=("${@:2}")
hayago=${HAYAGO:-hayago}
gnugo=${GNUGO-gnugo}

play() {
    echo "== $1" >&2
    "$hayago" match --out "$out/$1" --games "$2" "${@:3}" "${options[@]}" >&2
}
timed() { echo "seconds=$1,name=hayago $1 s"; }
paper() { echo "paper,seconds=0.03,name=paper: $1${2:+,$2}"; }
katago() {
    echo "gtp:$KATAGO -override-config maxVisits=$1,numSearchThreads=1,ponderingEnabled=false,name=KataGo $1"
}
# A clock that it can lose on, of which it takes 0.33 s a move.
on_clock="clock=0+0.45x1,name=hayago 0.33 s"

# The first folder's first player is the table's zero.
play 1-visits 60 policy visits=4 visits=16 visits=64
play 2-paper 14 policy "$(timed 0.03)" "$(paper all)" \
    "$(paper 'policy + rollouts' lambda=1)" "$(paper 'policy + value' lambda=0)" \
    "$(paper 'value + rollouts' priors=tree)" "$(paper value priors=tree,lambda=0)" \
    "$(paper rollouts priors=tree,lambda=1)"
if [[ $gnugo ]]; then
    player="gtp:$gnugo --mode gtp --level 10 --chinese-rules --positional-superko,name=GNU Go"
    play gnugo 20 "$on_clock" "$player"
    play gnugo-policy 20 policy "$player"
fi
if [[ ${KATAGO-} ]]; then
    play katago-1 80 --gauntlet "$(katago 1)" "$(timed 0.01)" policy
    play katago-4 60 "$(timed 0.03)" "$(katago 4)"
    play katago-16 40 "$(timed 0.08)" "$(katago 16)"
    play katago-16-visits 40 visits=256 "$(katago 16)"
    play katago-16-long 12 "$on_clock" "$(katago 16)"
    play katago-64 24 "$on_clock" "$(katago 64)"
fi
if [[ ${PACHI-} ]]; then
    # Playouts, and not seconds: below one second it keeps all its time for lag, and plays its minimum.
    player="gtp:$PACHI -t =1000 threads=1,pondering=0,name=Pachi"
    play pachi 12 "$on_clock" "$player"
    play pachi-quick 14 --gauntlet "$player" policy "$(timed 0.01)"
fi
play visits-32 30 --gauntlet visits=32 visits=16 visits=64
play visits-128 30 --gauntlet visits=128 visits=64 visits=256
play visits-256 20 visits=256 visits=64
play time-0.03 32 --gauntlet "$(timed 0.03)" "$(timed 0.01)" "$(timed 0.08)" visits=64
play time-0.33 16 "$on_clock" "$(timed 0.08)"

"$hayago" ratings "$out"/*/
