#!/usr/bin/env bash
# Install the plugin beside paperless-ngx's OCRmyPDF, and compile it as the user who will run it.
# No package that the server already has is upgraded or replaced.
set -euo pipefail

refuse() {
  echo "docrestore was not installed, and the server is unchanged: $1" >&2
  exit 1
}

version=$(python3 -c 'from importlib.metadata import version; print(version("ocrmypdf"))' 2>/dev/null) ||
  refuse "python3 has no OCRmyPDF."
IFS=. read -r major minor _ <<<"$version"
((major == 17 && minor >= 4)) ||
  refuse "it needs OCRmyPDF 17.4 or a later 17, as paperless-ngx 3 has, and this server has $version."

pins=$(mktemp)
trap 'rm -f "$pins"' EXIT
python3 -m pip list --format freeze --exclude ocrmypdf-docrestore >"$pins"
python3 -m pip install --quiet --constraint "$pins" "${DOCRESTORE_SOURCE:-/opt/docrestore}" ||
  refuse "pip could not add it to the packages that are installed; see above."
runuser -u "${DOCRESTORE_USER:-paperless}" -- python3 -m ocrmypdf_docrestore.cli prepare
