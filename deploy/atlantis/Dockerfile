# From the repository's root: docker build -f deploy/atlantis/Dockerfile -t atlantis-tfwalk .
FROM node:22-bookworm-slim AS build
WORKDIR /src
COPY . .
RUN npm run executable

# The Debian variant, because this executable needs glibc, and the shims and the spool use GNU's env and fallocate.
FROM ghcr.io/runatlantis/atlantis:v0.47.1-debian
COPY --from=build /src/release/tfwalk-* /usr/local/bin/tfwalk
COPY --from=build /src/release/LICENSE /src/release/THIRD_PARTY_NOTICES.txt /usr/share/doc/tfwalk/
COPY deploy/atlantis/with-tfwalk deploy/atlantis/tfwalk-findings /usr/local/bin/
COPY deploy/atlantis/repos.yaml /etc/atlantis/repos.yaml
USER atlantis
RUN tfwalk --version
ENV ATLANTIS_REPO_CONFIG=/etc/atlantis/repos.yaml
ENTRYPOINT ["with-tfwalk", "docker-entrypoint.sh"]
CMD ["server"]
