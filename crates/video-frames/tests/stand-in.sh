#!/bin/sh
# Run through a link such as DIR/ffmpeg: writes DIR/ffmpeg.pid, and does what DIR/ffmpeg.sh says.
echo $$ >"$0.pid"

# TIME PIXELS: writes a frame as ffmpeg does with our filters.
frame() {
    echo "frame:0    pts:$1     pts_time:0" >&2
    printf %s "$2"
}

. "$0.sh"
