# Sourced by ./coldgate and by the distribution's bin/coldgate, so that both start Java alike. They set $home first.
# shellcheck shell=bash disable=SC2154
java=${JAVA_HOME:+$JAVA_HOME/bin/}java
java_options=()

fail() { echo "coldgate: $1" >&2; exit 1; }

command -v "$java" >/dev/null || fail "Java 17 or later is needed; install it, or set JAVA_HOME"

# launch CLASS_PATH [ARGUMENT...] replaces this shell with Coldgate.
launch() {
  local classpath=$1 terminal=false
  shift
  [[ -t 2 ]] && terminal=true
  java_options+=(-Xmx512m -XX:+ExitOnOutOfMemoryError --enable-native-access=ALL-UNNAMED -Dsun.misc.unsafe.memory.access=allow)
  java_options+=(-Dcoldgate.home="$home" -Dcoldgate.terminal="$terminal")
  # Less inlining makes the JIT compiler cheaper, and costs nothing that the benchmarks show.
  java_options+=(-XX:FreqInlineSize=100 -XX:MaxInlineLevel=8 -XX:InlineSmallCode=800)
  if [[ ${1:-} == serve ]]; then
    # A gateway's statements are short, so it would take tens of thousands of them to get its code compiled.
    java_options+=(-XX:CompileThresholdScaling=0.3 -Dio.netty.leakDetection.level=disabled)
    grep -qsF '[madvise]' /sys/kernel/mm/transparent_hugepage/enabled && java_options+=(-XX:+UseTransparentHugePages)
  fi
  # shellcheck disable=SC2086 # JAVA_OPTS is a list of words.
  exec "$java" "${java_options[@]}" ${JAVA_OPTS:-} -cp "$classpath" io.coldgate.gateway.cli.Main "$@"
}
