# From the repository's root:
#   docker build --file deploy/container/Dockerfile --tag sandwatch .
#   docker build --file deploy/container/Dockerfile --tag sandwatch-runner --target runner .
FROM python:3.11-slim-bookworm AS base
RUN useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin sandwatch \
    && install -d -o sandwatch -g sandwatch -m 0700 /var/lib/sandwatch /etc/sandwatch/keys
ENV PATH=/opt/sandwatch/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1

FROM base AS source
RUN pip install --no-cache-dir uv==0.13.15
ENV UV_PROJECT_ENVIRONMENT=/opt/sandwatch UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source
COPY . .

FROM source AS console-build
RUN uv sync --frozen --no-dev --no-editable

FROM source AS runner-build
RUN uv export --frozen --no-dev --no-emit-project --no-hashes > locked.txt \
    && uv venv /opt/sandwatch \
    && uv pip install --python /opt/sandwatch --constraints locked.txt ./deploy/runner

FROM base AS runner
# Tools run with Debian's Python. Its security updates are wanted, so no version is pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap libseccomp2 python3 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=runner-build /opt/sandwatch /opt/sandwatch
ENV SANDWATCH_CLIENT_DIR=/var/lib/sandwatch/runner
USER 10001:10001
VOLUME /var/lib/sandwatch
ENTRYPOINT ["sandwatch"]
CMD ["runner"]

FROM base AS console
COPY --from=console-build /opt/sandwatch /opt/sandwatch
ENV SANDWATCH_DATA_DIR=/var/lib/sandwatch
USER 10001:10001
VOLUME /var/lib/sandwatch
EXPOSE 8000
ENTRYPOINT ["sandwatch"]
CMD ["up", "--host", "0.0.0.0"]
