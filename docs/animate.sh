#!/bin/sh
# Draws the manual's animations again: games that `expert` or a champion wins, shrunk with one palette.
set -eu
cd "$(dirname "$0")"
ffmpeg=$(../.venv/bin/python -c "import imageio_ffmpeg as f; print(f.get_ffmpeg_exe())")
palette="split[a][b];[a]palettegen=64[p];[b][p]paletteuse=dither=none"
drafts=$(mktemp -d)
trap 'rm -r "$drafts"' EXIT
for game in lane:1 duel:4 teamfight:5 gank:4 escape:3 hold:3 farm:1 camps:3 forage:0 match:7 match-team:4; do
    name=${game%:*}
    case $name in match*) player="ppo-$name --opponent expert" ;; *) player=expert ;; esac
    ../.venv/bin/lanepush watch $player --scenario "$name" --seed "${game#*:}" --episodes 1 \
        --out "$drafts/$name.gif"
    "$ffmpeg" -v error -y -i "$drafts/$name.gif" -vf "scale=756:-1,$palette" "animations/$name.gif"
done
