#!/bin/sh
# Run through a link such as DIR/ffmpeg: writes DIR/ffmpeg.pid, and does what DIR/ffmpeg.sh says.
echo $$ >"$0.pid"
. "$0.sh"
