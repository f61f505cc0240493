# Ironstone's commands with one GPU family's packs. Nothing is run, so any platform builds anywhere.
ARG BASE
FROM ${BASE}

ARG TARGETARCH
COPY ${TARGETARCH}/ /opt/ironstone/
# Last, so that every family shares the layers above.
COPY packs/ /opt/ironstone/lib/ironstone/

ENV PATH=/opt/ironstone/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    HOME=/tmp
USER 65532:65532
WORKDIR /tmp
CMD ["device-info"]
