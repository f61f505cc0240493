# A machine that has never seen a GPU SDK, with a user who may use GPUs and sudo.
ARG BASE
FROM ${BASE}

ARG PACKAGES
RUN dnf install --assumeyes --nodocs sudo ${PACKAGES} \
    && dnf clean all \
    && groupadd --force --gid 109 render \
    && useradd --uid 1001 --create-home --shell /bin/bash --groups wheel,render,video tester \
    && echo 'tester ALL=(ALL) NOPASSWD:ALL' > /etc/sudoers.d/tester

USER 1001
WORKDIR /home/tester
