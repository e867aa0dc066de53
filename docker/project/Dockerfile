# The project's server. Built from the root of the checkout, as compose.yaml does.
FROM python:3.11-slim-bookworm

# Debian drops old versions of its packages, so a pinned one would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home apriori

COPY . /usr/src/apriori-home
RUN pip install --no-cache-dir /usr/src/apriori-home
COPY --chmod=755 docker/project/start.sh docker/project/health.sh /usr/local/bin/

USER 1000
WORKDIR /home/apriori
ENV APRIORI_PROJECT=/home/apriori/project
VOLUME /home/apriori
EXPOSE 8642
HEALTHCHECK --start-period=2m CMD ["health.sh"]
CMD ["start.sh"]
