# shellcheck shell=bash
# Installs what ./dev needs under $PARKA_CACHE, each part on first use. A part's folder is named
# after its pinned versions, so changing a pin makes a new folder and an old checkout still builds.

PARKA_CACHE=${PARKA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/parka}

folder_for() { echo "$PARKA_CACHE/$1-$(cat "${@:2}" | sha256sum | cut -c1-12)"; }

# install_once FOLDER COMMAND...: an interrupted install starts again, a concurrent one is awaited.
install_once() {
  local folder=$1
  shift
  [[ -e $folder/.installed ]] && return
  mkdir -p "$PARKA_CACHE"
  (
    flock 9
    [[ -e $folder/.installed ]] && exit
    echo "dev: installing $folder" >&2
    rm -rf "$folder"
    "$@" >&2
    touch "$folder/.installed"
  ) 9>"$folder.lock"
}

create_venv() {
  "$1" -m venv "$2"
  "$2/bin/pip" install --quiet "${@:3}"
}

create_conda_env() {
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$2" --file "$1"
  else
    local rattler=$PARKA_CACHE/rattler
    install_once "$rattler" create_venv python3 "$rattler" 'py-rattler==0.30.*' pyyaml
    "$rattler/bin/python" "$root/tools/create_env.py" "$1" "$2"
  fi
}

# npm_install FOLDER PACKAGE...
npm_install() {
  use_node
  npm install --silent --no-audit --no-package-lock --ignore-scripts --prefix "$@"
}

use_node() {
  command -v npm >/dev/null && return
  local node
  node=$(folder_for node "$root/tools/node.yml")
  install_once "$node" create_conda_env "$root/tools/node.yml" "$node"
  export PATH=$PATH:$node/bin
}

# The console's chart library, which is built into the program.
install_charts() {
  local sum=87364cc2b2a76a6684929e7d6b80b18a897794db38400caff1fcf1791c6925d2
  npm_install "$1" "chart.js@$2"
  cp "$1/node_modules/chart.js/dist/chart.umd.min.js" "$1/chart.js"
  sha256sum --check --quiet <<<"$sum $1/chart.js"
  cat "$1"/node_modules/{chart.js,@kurkle/color}/LICENSE.md >"$1/LICENSE.md"
}

# Arrow is its makers' build, from pyarrow's wheel. conda-forge's brings a hundred other libraries,
# and takes four times as long to load.
install_toolchain() {
  create_conda_env "$root/tools/environment.yml" "$1"
  local wheel=$1/pyarrow name
  "$1/bin/python" -m pip install --quiet --no-deps --no-compile --only-binary :all: \
    --root-user-action ignore --target "$wheel" "pyarrow==$2"
  for name in arrow parquet; do
    mv "$wheel/pyarrow/include/$name" "$1/include"
    mv "$wheel/pyarrow/lib$name".so.* "$1/lib"
    ln -sr "$1/lib/lib$name".so.* "$1/lib/lib$name.so"
  done
  mv "$wheel/pyarrow-$2.dist-info" "$1/share/arrow"
  rm -r "$wheel"
  PARKA_TOOLCHAIN=$1 PYTHONPATH=$root/tools PATH=$1/bin:$PATH python -m packager.hide_bundled
}

use_toolchain() {
  local arrow=25.0.1 charts=4.6.1
  export PARKA_CHARTS=$PARKA_CACHE/charts-$charts
  install_once "$PARKA_CHARTS" install_charts "$PARKA_CHARTS" "$charts"
  PARKA_TOOLCHAIN=$(folder_for toolchain "$root/tools/environment.yml" <(echo $arrow))
  install_once "$PARKA_TOOLCHAIN" install_toolchain "$PARKA_TOOLCHAIN" $arrow
  export PARKA_TOOLCHAIN PATH=$PARKA_TOOLCHAIN/bin:$PATH
  export CCACHE_DIR=$PARKA_CACHE/ccache CCACHE_BASEDIR=$root
  # Two toolchains may have the same compiler, which finds other headers in each.
  export CCACHE_NAMESPACE=${PARKA_TOOLCHAIN##*/}
}

use_web_tools() {
  local packages=(typescript@7.0.2 prettier@3.10.2) tools
  use_node
  tools=$(folder_for web-tools <(echo "${packages[@]}"))
  install_once "$tools" npm_install "$tools" "${packages[@]}"
  export PATH=$PATH:$tools/node_modules/.bin
}

use_python() {
  use_toolchain
  local venv
  venv=$(folder_for python "$root/tools/requirements.txt" "$root/tools/environment.yml")
  install_once "$venv" create_venv "$PARKA_TOOLCHAIN/bin/python" "$venv" \
    --requirement "$root/tools/requirements.txt"
  export PATH=$venv/bin:$PATH
}

use_java() {
  if ! command -v mvn >/dev/null || ! java -version 2>&1 | grep -q 'version "17\.'; then
    local java
    java=$(folder_for java "$root/tools/java.yml")
    install_once "$java" create_conda_env "$root/tools/java.yml" "$java"
    export JAVA_HOME=$java/lib/jvm PATH=$PATH:$java/bin
  fi
}

# Leaves each release's Spark bundle in the folder $PARKA_HUDI-RELEASE.
use_hudi() {
  use_python
  use_java
  export PARKA_HUDI=$PARKA_CACHE/hudi
  local release
  for release in 1.1.1 0.15.0; do
    install_once "$PARKA_HUDI-$release" mvn --quiet --batch-mode dependency:copy \
      "-Dartifact=org.apache.hudi:hudi-spark3.5-bundle_2.12:$release" \
      "-DoutputDirectory=$PARKA_HUDI-$release"
  done
}

install_fake_gcs() {
  if ! command -v go >/dev/null; then
    local go
    go=$(folder_for go "$root/tools/go.yml")
    install_once "$go" create_conda_env "$root/tools/go.yml" "$go"
    local PATH=$go/bin:$PATH
  fi
  # Optimising and inlining would only lengthen the build.
  GOBIN=$1 CGO_ENABLED=0 go install -gcflags='all=-N -l' "github.com/fsouza/fake-gcs-server@$2"
}

# copy_jars POM FOLDER PROFILE...
copy_jars() {
  local profile
  for profile in "${@:3}"; do
    mvn --quiet --batch-mode --file "$1" --activate-profiles "$profile" \
      dependency:copy-dependencies "-DoutputDirectory=$2/$profile"
  done
}

# unpack_debian FOLDER PACKAGE...: with the libraries that the system lacks, and without root.
unpack_debian() (
  mkdir -p "$1/apt/lists/partial" "$1/apt/archives/partial"
  cd "$1"
  local apt=(apt-get --quiet=2 -o "Dir::State::lists=$1/apt/lists" -o "Dir::Cache=$1/apt"
    -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)") file
  "${apt[@]}" update
  "${apt[@]}" install --download-only --reinstall --no-install-recommends "${@:2}"
  for file in apt/archives/*.deb; do dpkg --extract "$file" .; done
  rm -r apt
)

# Puts the servers that stand in for remote stores on the path, and jars under $PARKA_JARS.
use_servers() {
  use_hudi
  local servers debian moto=5.2.7 azurite=3.37.0 gcs=v1.56.1 jobs=() job
  servers=$(folder_for servers "$root/tools/servers.yml")
  install_once "$servers" create_conda_env "$root/tools/servers.yml" "$servers"
  PARKA_JARS=$(folder_for jars "$root/tools/servers.xml")
  export PARKA_JARS PARKA_MOTO=$PARKA_CACHE/moto-s3-glue-$moto PATH=$PATH:$servers/bin

  # Side by side, since most of the time goes in waiting for downloads.
  install_once "$PARKA_MOTO" create_venv "$PARKA_TOOLCHAIN/bin/python" "$PARKA_MOTO" \
    --no-compile "moto[s3,glue]==$moto" flask flask-cors &
  jobs+=($!)
  install_once "$PARKA_CACHE/azurite-$azurite" npm install --silent --no-audit --ignore-scripts \
    --prefix "$PARKA_CACHE/azurite-$azurite" "azurite@$azurite" &
  jobs+=($!)
  install_once "$PARKA_JARS" copy_jars "$root/tools/servers.xml" "$PARKA_JARS" \
    s3a hdfs kafka debezium spark-kafka &
  jobs+=($!)
  debian=$(folder_for debian "$root/tools/debian.txt")
  # shellcheck disable=SC2046
  install_once "$debian" unpack_debian "$debian" $(<"$root/tools/debian.txt") &
  jobs+=($!)
  install_once "$PARKA_CACHE/fake-gcs-$gcs" install_fake_gcs "$PARKA_CACHE/fake-gcs-$gcs" "$gcs"
  for job in "${jobs[@]}"; do wait "$job"; done
  export PATH=$PATH:$PARKA_CACHE/azurite-$azurite/node_modules/.bin:$PARKA_CACHE/fake-gcs-$gcs
  export PARKA_DEBIAN=$debian PATH=$PATH:$debian/usr/bin
}

# The servers that only `interop --all` needs. OpenSearch brings its own Java, so it stays apart.
use_more_servers() {
  use_servers
  local mysql
  mysql=$(folder_for mysql "$root/tools/mysql.yml")
  install_once "$mysql" create_conda_env "$root/tools/mysql.yml" "$mysql"
  PARKA_OPENSEARCH=$(folder_for opensearch "$root/tools/opensearch.yml")
  install_once "$PARKA_OPENSEARCH" create_conda_env "$root/tools/opensearch.yml" "$PARKA_OPENSEARCH"
  PARKA_MORE_JARS=$(folder_for more-jars "$root/tools/more_servers.xml")
  install_once "$PARKA_MORE_JARS" copy_jars "$root/tools/more_servers.xml" "$PARKA_MORE_JARS" \
    debezium-mysql spark-kafka hive3 hive4
  PARKA_TRINO=$(folder_for trino "$root/tools/trino.yml")
  install_once "$PARKA_TRINO" create_conda_env "$root/tools/trino.yml" "$PARKA_TRINO"
  PARKA_SHELLS=$(folder_for shells "$root/tools/shells.yml")
  install_once "$PARKA_SHELLS" create_conda_env "$root/tools/shells.yml" "$PARKA_SHELLS"
  export PARKA_SHELLS PARKA_TRINO PARKA_OPENSEARCH PARKA_MORE_JARS PATH=$PATH:$mysql/bin
  PARKA_CHECKERS=$(folder_for checkers "$root/tools/checkers.txt")
  install_once "$PARKA_CHECKERS" create_venv "$PARKA_TOOLCHAIN/bin/python" "$PARKA_CHECKERS" \
    --no-compile --requirement "$root/tools/checkers.txt"
  export PARKA_CHECKERS
}
