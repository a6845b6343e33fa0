# shellcheck shell=bash
# ./dev package. Standard output gets only the packages' paths.

# Sets `folder` to a build for that version of Python. Its headers come from conda-forge, since a
# system's Python often has none.
configure_for_python() {
  [[ $1 =~ ^3\.(1[1-9]|[2-9][0-9])$ ]] ||
    { echo "dev: --python takes a version from 3.11 on, such as 3.13, not '$1'" >&2 && exit 2; }
  [[ -x $PARKA_TOOLCHAIN/bin/python$1 ]] && return
  local python=$PARKA_CACHE/python-$1
  printf 'channels: [conda-forge]\ndependencies: ["python=%s.*=*_cp*", python-gil]\n' "$1" \
    >"$python.yml"
  install_once "$python" create_conda_env "$python.yml" "$python"
  # Beside build/, since ccache finds the engine's objects by their relative paths.
  folder=$root/build-python-$1
  cmake -S "$root" -B "$folder" --preset release --fresh --log-level=WARNING \
    "-DPython_EXECUTABLE=$python/bin/python"
}

package() {
  local kinds=() output=$root/build/dist python=3.11 kind
  while (($#)); do
    case $1 in
      tarball | wheel) kinds+=("$1") ;;
      --output) output=${2:?needs a folder} && shift ;;
      --python) python=${2:?needs a version} && shift ;;
      *) usage >&2 && exit 2 ;;
    esac
    shift
  done
  ((${#kinds[@]})) || kinds=(tarball wheel)
  use_toolchain
  local within=$root/tools/within_arrow.yml
  PARKA_WITHIN_ARROW=$(folder_for within-arrow "$within")
  export PARKA_WITHIN_ARROW
  install_once "$PARKA_WITHIN_ARROW" create_conda_env "$within" "$PARKA_WITHIN_ARROW"
  local folder=$root/build
  configure_for_python "$python" >&2
  [[ $folder != "$root/build" ]] || configure >&2
  build_spark_jar >&2
  for kind in "${kinds[@]}"; do
    local component=development
    [[ $kind == wheel ]] && component=python
    CCACHE_SLOPPINESS=pch_defines,time_macros \
      cmake --build "$folder" --target "parka_install_$component" >&2
    PYTHONPATH=$root/tools python -m packager "$kind" "$folder" "$output"
  done
}
