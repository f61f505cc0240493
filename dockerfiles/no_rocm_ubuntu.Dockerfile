# A machine that has never seen a GPU SDK, with a user who may use GPUs and sudo.
ARG BASE
FROM ${BASE}

ARG PACKAGES
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends sudo ${PACKAGES} \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --force --gid 109 render \
    && useradd --uid 1001 --create-home --shell /bin/bash --groups sudo,render,video tester \
    && echo 'tester ALL=(ALL) NOPASSWD:ALL' > /etc/sudoers.d/tester

USER 1001
WORKDIR /home/tester
