# From the repository's root:
#   docker build -f deploy/Dockerfile -t kanhe .                             coordinator or enclave
#   docker build -f deploy/Dockerfile -t kanhe-party --build-arg EXTRAS='[model,privacy]' .
FROM python:3.11-slim-bookworm
ARG EXTRAS=""
COPY pyproject.toml constraints.txt README.md LICENSE /kanhe/
COPY src /kanhe/src
RUN pip install --no-cache-dir --constraint /kanhe/constraints.txt "/kanhe${EXTRAS}" \
    && useradd --uid 10001 --no-create-home kanhe \
    && install -d -o kanhe -m 700 /var/lib/kanhe
USER kanhe
ENV KANHE_HOME=/var/lib/kanhe
WORKDIR /var/lib/kanhe
VOLUME /var/lib/kanhe
ENTRYPOINT ["kanhe"]
