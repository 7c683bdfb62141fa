#!/usr/bin/env bash
# A single-node Apache Kafka on loopback, for development and tests: broker.sh up|down
#
#   KAFKA_PORT        where clients connect (9092)
#   KAFKA_DIR         the broker's data, log and process id
#   KAFKA_PROPERTIES  more lines for server.properties
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
port=${KAFKA_PORT:-9092}
dir=${KAFKA_DIR:-$here/../../.kafka/$port}
jars=${XDG_CACHE_HOME:-$HOME/.cache}/wespoke/kafka-$(cksum <"$here/pom.xml" | cut -d' ' -f1)

fail() { echo "$*" >&2; exit 1; }
listening() { (exec 3<>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }
# The command line is checked because a stale process id may belong to something else by now.
running() { [ -f "$dir/pid" ] && ps -ww -o args= -p "$(cat "$dir/pid")" | grep -qF "$dir/server.properties"; }
has_java() { [ "$(java -XshowSettings:properties -version 2>&1 | awk '/java.specification.version/ {print int($3)}')" -ge 17 ] 2>/dev/null; }
has_maven() { [ -d "$jars" ] || command -v mvn >/dev/null; }

install_tools() {
  has_java && has_maven && return
  local sudo=""
  [ "$(id -u)" = 0 ] || sudo="sudo -n"
  if command -v apt-get >/dev/null && $sudo true 2>/dev/null; then
    echo "Installing Java and Maven" >&2
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y default-jre-headless maven procps >/dev/null
  fi
  has_java && has_maven || fail "Kafka needs Java 17 or later, and Maven to fetch its jars. Install them:
  Debian, Ubuntu: sudo apt-get install openjdk-17-jre-headless maven
  Fedora:         sudo dnf install java-21-openjdk-headless maven
  macOS:          brew install openjdk@17 maven"
}

fetch_jars() {
  [ -d "$jars" ] && return
  echo "Fetching Kafka's jars" >&2
  mvn --quiet --batch-mode --file "$here/pom.xml" dependency:copy-dependencies -DoutputDirectory="$jars.$$" >&2
  if [ -d "$jars" ]; then rm -r "$jars.$$"; else mv "$jars.$$" "$jars"; fi
}

write_properties() {
  local controller=$((20000 + RANDOM % 10000))
  while listening "$controller"; do controller=$((controller + 1)); done
  cat >"$dir/server.properties" <<END
process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$controller
advertised.listeners=PLAINTEXT://127.0.0.1:$port
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:$controller
log.dirs=$dir/data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=4
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=4
group.initial.rebalance.delay.ms=0
log.cleaner.dedupe.buffer.size=33554432
${KAFKA_PROPERTIES:-}
END
}

up() {
  if ! running; then
    listening "$port" && fail "Port $port is taken. Choose another with KAFKA_PORT."
    install_tools
    fetch_jars
    write_properties
    local java=(java -Xmx1g -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$jars/*")
    [ -f "$dir/data/meta.properties" ] || "${java[@]}" kafka.tools.StorageTool format \
      --cluster-id "$(od -An -N11 -tx1 /dev/urandom | tr -d ' \n')" --config "$dir/server.properties" >"$dir/log" 2>&1 ||
      fail "Kafka could not format $dir/data: see $dir/log"
    # Job control gives the broker a process group of its own, so it outlives this script's caller.
    set -m
    nohup "${java[@]}" kafka.Kafka "$dir/server.properties" >"$dir/log" 2>&1 </dev/null &
    echo $! >"$dir/pid"
    sleep 0.5
  fi
  for _ in $(seq 600); do
    if grep -q "Kafka Server started" "$dir/log" && listening "$port"; then
      echo "Kafka is up on 127.0.0.1:$port"
      return
    fi
    running || break
    sleep 0.2
  done
  fail "Kafka did not start on port $port. The end of $dir/log:
$(tail -n 20 "$dir/log")"
}

down() {
  running && kill "$(cat "$dir/pid")"
  for _ in $(seq 150); do running || break; sleep 0.2; done
  running && kill -9 "$(cat "$dir/pid")"
  rm -f "$dir/pid"
}

mkdir -p "$dir"
dir=$(cd "$dir" && pwd)
case ${1:-} in
  up | down) "$1" ;;
  *) fail "usage: broker.sh up|down" ;;
esac
