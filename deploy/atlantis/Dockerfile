# From the repository's root: docker build -f deploy/atlantis/Dockerfile -t atlantis-tfwalk .
# This image has never been built. docs/atlantis.md says what has been tested.
FROM node:22-bookworm-slim AS build
WORKDIR /src
COPY . .
RUN npm ci --ignore-scripts --no-audit --no-fund
RUN node scripts/build.mjs

# The Debian variant, because this Node needs glibc, and the shims and the spool use GNU's env and fallocate.
FROM ghcr.io/runatlantis/atlantis:v0.47.1-debian
USER root
COPY --from=build /usr/local/bin/node /usr/local/bin/node
COPY --from=build /src/package.json /opt/tfwalk/package.json
COPY --from=build /src/dist /opt/tfwalk/dist
# The bundle has all else. libsql is native.
COPY --from=build /src/node_modules/libsql /opt/tfwalk/node_modules/libsql
COPY --from=build /src/node_modules/@libsql /opt/tfwalk/node_modules/@libsql
COPY --from=build /src/node_modules/@neon-rs /opt/tfwalk/node_modules/@neon-rs
COPY deploy/atlantis/with-tfwalk deploy/atlantis/tfwalk-findings /usr/local/bin/
COPY deploy/atlantis/repos.yaml /etc/atlantis/repos.yaml
RUN ln -s /opt/tfwalk/dist/tfwalk.js /usr/local/bin/tfwalk && tfwalk --version
USER atlantis
ENV ATLANTIS_REPO_CONFIG=/etc/atlantis/repos.yaml
ENTRYPOINT ["with-tfwalk", "docker-entrypoint.sh"]
CMD ["server"]
