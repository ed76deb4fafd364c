#!/usr/bin/env bash
# Install the plugin beside a server's OCRmyPDF, and compile it for every user.
# No package that the server already has is upgraded or replaced.
#
#   DOCRESTORE_SOURCE  a clone or a wheel; by default /opt/docrestore
#   DOCRESTORE_PYTHON  the Python that runs OCRmyPDF, which needs no pip of its own; by default python3
#   DOCRESTORE_PREFIX  a folder to install into, if that Python's environment may not be written to
set -euo pipefail

refuse() {
  echo "docrestore was not installed, and the server is unchanged: $1" >&2
  exit 1
}

python=$(command -v "${DOCRESTORE_PYTHON:-python3}") || refuse "${DOCRESTORE_PYTHON:-python3} is not found."
version=$("$python" -c 'from importlib.metadata import version; print(version("ocrmypdf"))' 2>/dev/null) ||
  refuse "$python has no OCRmyPDF; name the one that does in DOCRESTORE_PYTHON."
IFS=. read -r major minor _ <<<"$version"
((major == 17 || (major == 16 && minor >= 6))) ||
  refuse "it needs OCRmyPDF 16.6 to 17.x, and this server has $version."

prefix=${DOCRESTORE_PREFIX:-}
pins=$(mktemp)
trap 'rm -f "$pins"' EXIT
pip3 --python "$python" list --format freeze --exclude ocrmypdf-docrestore >"$pins" ||
  refuse "it needs a pip3, 22.3 or later, on PATH."
pip3 --python "$python" install --quiet --no-warn-script-location --constraint "$pins" \
  ${prefix:+--prefix "$prefix"} "${DOCRESTORE_SOURCE:-/opt/docrestore}" ||
  refuse "pip could not add it to the packages that are installed; see above."

if [[ $prefix ]]; then
  PYTHONPATH=$(find "$(cd "$prefix" && pwd)" -type d -name '*-packages' -prune)
  export PYTHONPATH
  echo "Run OCRmyPDF with PYTHONPATH=$PYTHONPATH"
fi
# Without NUMBA_CACHE_DIR, the compiled code is kept beside the package. -P leaves a clone in this folder aside.
env -u NUMBA_CACHE_DIR "$python" -P -m ocrmypdf_docrestore.cli prepare
