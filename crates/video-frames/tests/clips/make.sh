#!/usr/bin/env bash
# Makes the clips here out of FFmpeg's test pattern. Encoders differ by version, so the clips are
# committed, and `cargo xtask fixtures` only reads them.
set -euo pipefail
cd "$(dirname "$0")"

run() { ffmpeg -nostdin -loglevel error -y "$@"; }

# NAME SIZE SECONDS [OPTION...]
pattern() {
    run -f lavfi -i "testsrc2=size=$2:rate=30:duration=$3" "${@:4}" "$1"
}

pattern plain.mp4 64x48 2 -g 20 -movflags faststart
pattern sound.mkv 72x40 1 -f lavfi -i sine=duration=1 -c:a aac -b:a 8k -r 30000/1001
pattern odd.webm 64x48 0.5 -vf scale=51:37
pattern deep.mp4 64x48 0.3 -c:v libx265 -x265-params log-level=0 -pix_fmt yuv420p10le -colorspace bt709
pattern full-range.avi 64x48 0.2 -c:v mjpeg
pattern reordered.avi 64x48 0.5 -c:v mpeg4 -bf 2
pattern stream.ts 64x48 0.5 -c:v libx264
pattern uneven.mp4 64x48 2 -vf "select='lt(n,10)+not(mod(n,7))'" -fps_mode passthrough
pattern animated.gif 32x24 0.2
pattern single.mp4 64x48 1 -frames:v 1
pattern second-stream.mkv 32x24 0.3 -f lavfi -i testsrc=size=48x32:duration=0.3 -map 0 -map 1 \
    -pix_fmt yuv420p -disposition:v:0 0 -disposition:v:1 default
run -ss 0.3 -i plain.mp4 -t 0.8 -c copy edited.mp4
for degrees in 90 180 270; do
    run -i plain.mp4 -t 0.2 -c copy -metadata:s:v "rotate=$degrees" "turned-$degrees.mp4"
done

# Large enough that seeking pays. Each frame has a grey of its own.
wide=(-f lavfi -i "color=size=16x16:rate=30:duration=6,geq=16+N:128:128,scale=1920:1080" -g 30)
run "${wide[@]}" -x264-params open-gop=1:scenecut=0 long.mp4
run "${wide[@]}" -x264-params intra-refresh=1:scenecut=0:bframes=0 refresh.mp4

# FFmpeg builds its filters anew where the two halves meet.
pattern first.h264 64x48 0.3
pattern second.h264 64x48 0.3 -pix_fmt yuv444p
run -r 30 -i "concat:first.h264|second.h264" -c copy joined.avi
rm first.h264 second.h264

run -f lavfi -i sine=duration=0.2 -b:a 8k sound-only.m4a
pattern narrow.ts 32x48 0.2 -c:v libx264 -output_ts_offset 0.6
run -i "concat:stream.ts|narrow.ts" -c copy resized.ts
rm narrow.ts
