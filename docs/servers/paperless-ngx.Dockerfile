# In a clone: docker build -f docs/servers/paperless-ngx.Dockerfile --build-arg VERSION=2.20.15 -t paperless-docrestore .
ARG VERSION=3.0.5
FROM paperlessngx/paperless-ngx:${VERSION}
RUN --mount=type=bind,target=/opt/docrestore bash /opt/docrestore/docs/servers/install-docrestore.sh
ENV PAPERLESS_OCR_USER_ARGS='{"docrestore": true}'
