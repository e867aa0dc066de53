# A BOINC client. The app brings its own Python and CUDA libraries, so one image serves CPU and GPU.
FROM debian:bookworm-slim

# Debian drops old versions of its packages, so a pinned one would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends boinc-client ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home volunteer
COPY --chmod=755 start.sh /usr/local/bin/

USER 1000
WORKDIR /home/volunteer
VOLUME /home/volunteer
HEALTHCHECK --start-period=1m CMD ["boinccmd", "--get_cc_status"]
ENTRYPOINT ["start.sh"]
