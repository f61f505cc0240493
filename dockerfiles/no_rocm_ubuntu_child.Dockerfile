# The Ubuntu test image with more packages.
ARG BASE
FROM ${BASE}

ARG PACKAGES
USER 0
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ${PACKAGES} \
    && rm -rf /var/lib/apt/lists/*
USER 1001
