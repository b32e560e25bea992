# From the repository's root: docker build -f infra/Dockerfile -t trunkline .
# The native modules need glibc, so Alpine will not do.
ARG BASE=node:24-bookworm-slim

FROM ${BASE} AS build
WORKDIR /opt/trunkline
COPY . .
RUN npm ci --ignore-scripts \
  && npm run build \
  && npm prune --omit=dev --ignore-scripts \
  && rm -rf node_modules/@trunkline
# Baked in, so that a node starts without the network. Add any local models that your agents use.
ARG MODELS=silero-vad
# hadolint ignore=SC2086
RUN node dist/cli.js models download ${MODELS} --dir models

FROM ${BASE}
COPY --from=build /opt/trunkline/package.json /opt/trunkline/
COPY --from=build /opt/trunkline/node_modules /opt/trunkline/node_modules
COPY --from=build /opt/trunkline/models /opt/trunkline/models
COPY --from=build /opt/trunkline/dist /opt/trunkline/dist
COPY infra/supervise.sh /usr/local/bin/trunkline-supervise
RUN chmod +x /opt/trunkline/dist/cli.js \
  && ln -s /opt/trunkline/dist/cli.js /usr/local/bin/trunkline \
  && install -d -o node -g node -m 700 /var/lib/trunkline
ENV NODE_ENV=production TRUNKLINE_MODELS_DIR=/opt/trunkline/models
# Mount or copy your config and agent code here.
WORKDIR /opt/trunkline/agents
USER 1000:1000
VOLUME /var/lib/trunkline
EXPOSE 8080 9090
HEALTHCHECK --interval=30s --start-period=30s --timeout=5s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:9090/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
# Run without --init: the supervisor is PID 1, and keeps the workers alive if the dispatcher crashes.
CMD ["trunkline-supervise", "trunkline", "serve", "--data-dir", "/var/lib/trunkline"]
