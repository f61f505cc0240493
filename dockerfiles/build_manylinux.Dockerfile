# A toolchain whose binaries run on any Linux with the base's glibc. The base brings GCC, CMake,
# patchelf and the Pythons.
ARG BASE
FROM ${BASE}

ARG RUST_VERSION
ENV RUSTUP_HOME=/opt/rustup CARGO_HOME=/opt/cargo PATH=/opt/cargo/bin:${PATH}
# The folders are left writable, since CI runs the image as whoever owns the checkout.
RUN arch="$(uname -m)" \
    && case "${arch}" in \
        x86_64) sha256=4acc9acc76d5079515b46346a485974457b5a79893cfb01112423c89aeb5aa10 ;; \
        aarch64) sha256=9732d6c5e2a098d3521fca8145d826ae0aaa067ef2385ead08e6feac88fa5792 ;; \
    esac \
    && curl --fail --silent --show-error --location --output /tmp/rustup-init \
        "https://static.rust-lang.org/rustup/archive/1.29.0/${arch}-unknown-linux-gnu/rustup-init" \
    && echo "${sha256}  /tmp/rustup-init" > /tmp/rustup-init.sha256 \
    && sha256sum --check /tmp/rustup-init.sha256 \
    && chmod +x /tmp/rustup-init \
    && /tmp/rustup-init -y --no-modify-path --profile minimal \
        --default-toolchain "${RUST_VERSION}" --component clippy,rust-src,rustfmt \
    && rm /tmp/rustup-init /tmp/rustup-init.sha256 \
    && chmod -R a+rwX "${RUSTUP_HOME}" "${CARGO_HOME}" \
    && git config --system --add safe.directory '*'
