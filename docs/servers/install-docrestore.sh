#!/usr/bin/env bash
# Install the plugin beside paperless-ngx's OCRmyPDF, and compile it as the user who will run it.
set -euo pipefail
python3 -m pip install --quiet "${DOCRESTORE_SOURCE:-/opt/docrestore}"
runuser -u "${DOCRESTORE_USER:-paperless}" -- python3 -m ocrmypdf_docrestore.cli prepare
